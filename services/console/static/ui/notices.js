// What the console says of its own state. Each kind has a sign and words, as well as a colour.

import { button, h } from "../lib/dom.js";
import { count } from "../lib/format.js";

const SIGNS = { good: "✓", info: "i", warning: "!", danger: "✕", supposed: "?" };
const sign = (kind) => SIGNS[kind] && h("span.sign", { "aria-hidden": "true" }, SIGNS[kind]);

export const badge = (text, kind = "plain") => h("span.badge", { class: kind }, sign(kind), text);

export const notice = (kind, title, ...body) =>
  h(
    "div.notice",
    { class: kind, role: kind === "danger" ? "alert" : null },
    sign(kind),
    h("div", h("strong", title), body),
  );

export const empty = (title, ...next) => h("div.empty", h("strong", title), h("p", next));

export const loading = (text = "Loading…") => h("p.loading", { role: "status" }, text);

export const illustrative = () => badge("Illustrative probabilities", "warning");

function whatToDo({ status, retryAfter }) {
  if (status === 429) return `Wait ${count(retryAfter || 5, "second")}, then try again.`;
  if (status === 0) return "Check your connection, then try again.";
  if (status === 403) return "If you need this, ask an admin.";
  return status >= 500 && "Try again shortly. If it goes on, tell whoever runs the service.";
}

export function problem(error, title = "That did not work", retry = null) {
  if (!error.body) console.warn(error);
  const faults = error.body?.errors ?? [];
  const where = (fault) =>
    decodeURIComponent(fault.pointer ?? "")
      .slice(2)
      .replaceAll("/", " › ");
  return notice(
    "danger",
    title,
    faults.length > 1
      ? h(
          "ul",
          faults.map((fault) => h("li", where(fault) && `${where(fault)}: `, fault.detail)),
        )
      : h("p", error.message, " ", whatToDo(error)),
    retry && button("Try again", retry),
  );
}

export function toast(text) {
  const element = h("p.toast", sign("good"), text);
  document.getElementById("toasts").replaceChildren(element);
  setTimeout(() => element.remove(), 5000);
}
