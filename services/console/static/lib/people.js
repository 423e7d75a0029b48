// Principals, by the names that the identity provider gives them. A key's principal is its name.

import { get } from "./api.js";
import { h } from "./dom.js";

const AT_ONCE = 20;
const names = new Map();
let batch = null;

/** Those that one page draws are asked for together. */
function lookUp(principal) {
  if (!batch || batch.query.size >= AT_ONCE) {
    const query = new URLSearchParams();
    const found = Promise.resolve().then(() => {
      batch = null;
      return get(`/v1/people?${query}`);
    });
    batch = { query, found };
  }
  batch.query.append("principal", principal);
  return batch.found.then(
    ({ items }) => items.find((each) => each.principal === principal)?.name,
    () => void names.delete(principal),
  );
}

export const nameOf = ({ name, principal }) => name ?? principal;

export function person(principal) {
  if (!principal.startsWith("oidc:")) return principal;
  if (!names.has(principal)) names.set(principal, lookUp(principal));
  const element = h("span", { title: principal }, principal);
  names.get(principal).then((name) => name && element.replaceChildren(name));
  return element;
}
