// The service's fixed lists of names, which it writes into the page.

export const facts = JSON.parse(document.getElementById("facts").textContent);
