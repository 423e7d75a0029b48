// Modal dialogs.

import { button, h, refocus } from "../lib/dom.js";
import { watchUnsent } from "../lib/unsent.js";
import { form } from "./forms.js";
import { toast } from "./notices.js";

const setAside = new Set();
let dialogs = 0;
watchUnsent(() => [...setAside].some((element) => element.querySelector("form")));

/** `content` is given the function that closes the dialog. */
function open(title, content) {
  const opener = document.activeElement;
  const id = `dialog-${++dialogs}`;
  const element = h(
    "dialog",
    { "aria-labelledby": id },
    h("h2", { id }, title),
    content(() => element.close()),
  );
  element.addEventListener("close", () => {
    if (setAside.has(element) || element.open) return;
    element.remove();
    element.dispatchEvent(new Event("ended"));
    if (!document.querySelector("dialog"))
      refocus(opener, document, document.querySelector("main"));
  });
  // While a request is out, Escape would hide whether it worked.
  element.addEventListener(
    "cancel",
    (event) => element.querySelector('[aria-busy="true"]') && event.preventDefault(),
  );
  // A button may appear under the pointer, and the second half of a double click must not press it.
  element.addEventListener(
    "click",
    (event) => event.detail > 1 && event.target.closest("button") && event.preventDefault(),
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/** A form, which stays open until one of its actions works. An action may return words to show. */
export function ask(title, fields, actions, leave = "Cancel") {
  const element = open(title, (close) => {
    const thenClose = (act) => async (values) => {
      const said = await act(values);
      close();
      if (typeof said === "string") toast(said);
    };
    const cancel = button(leave, () => element.querySelector('[aria-busy="true"]') || close());
    return form(
      fields,
      actions.map(([label, act, kind]) => [label, thenClose(act), kind]),
      cancel,
    );
  });
  return element;
}

/** Settles once the dialog is closed for good, and not merely set aside. */
export const ended = (dialog) =>
  new Promise((resolve) => dialog.addEventListener("ended", resolve));

export const tell = (title, ...body) =>
  open(title, (close) => h("div.stack", body, h("div.actions", button("Close", close))));

/** A secret that the service shows only once, with a button that copies it. */
export function secretField(label, secret) {
  const onfocus = (event) => event.target.select();
  const field = h("textarea.secret", {
    readonly: "",
    rows: 3,
    "aria-label": label,
    value: secret,
    onfocus,
  });
  const outcome = h("span.hint", { role: "status" });
  async function copy() {
    field.select();
    try {
      await navigator.clipboard.writeText(secret);
      outcome.textContent = "Copied.";
    } catch {
      // A browser gives the clipboard only to pages served over HTTPS or from this machine.
      outcome.textContent = "It is selected, but the browser would not copy it. Copy it by hand.";
    }
  }
  return [
    h("p", "Copy it now, and keep it safe. It is not shown again."),
    field,
    h("div.actions", button("Copy", copy, { class: "primary" }), outcome),
  ];
}

export const revealOnce = (title, secret) => tell(title, secretField(title, secret));

export function closeDialogs() {
  for (const element of document.querySelectorAll("dialog[open]")) element.close();
}

/** When a sign-in ends, what was being typed waits until the same person is back. */
export function setDialogsAside() {
  for (const element of document.querySelectorAll("dialog[open]")) setAside.add(element);
  closeDialogs();
}

export function bringDialogsBack() {
  for (const element of setAside) element.showModal();
  setAside.clear();
}
