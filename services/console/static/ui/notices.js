// What the console says of its own state. Each kind has a sign and words, as well as a colour.

import { button, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { worded } from "../lib/messages.js";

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

function whatToDo({ status, code, retryAfter }) {
  if (status === 429) return `Wait ${count(retryAfter || 5, "second")}, then try again.`;
  if (status === 0) return "Check your connection, then try again.";
  if (status === 403 && code === "text") return "If you need this, ask an admin.";
  return status >= 500 && "Try again shortly. If it goes on, tell whoever runs the service.";
}

export const outOfTouch = ({ message }) =>
  notice(
    "danger",
    "This page is not live",
    h("p", message, " What it shows may be out of date. It keeps trying by itself."),
  );

export const wordsOf = (error) => worded(error.body?.messages, error.message);

/** The steps of a fault's JSON Pointer. */
export const stepsOf = ({ pointer = "", parameter }) =>
  parameter
    ? [parameter]
    : pointer
        .split("/")
        .slice(1)
        .map((step) => decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~"));

/** `placeOf` gives the words for where a fault is, such as the label of a form's field. */
export function problem(error, title = "That did not work", retry = null, placeOf = () => null) {
  if (!error.body) console.warn(error);
  const whole = { messages: error.body?.messages, detail: error.message };
  const faults = (error.body?.errors ?? [whole]).map((fault) => {
    const place = error.place ?? placeOf(fault);
    return [place && [place, ": "], worded(fault.messages, fault.detail, error.labels)];
  });
  return notice(
    "danger",
    error.title ?? title,
    faults.length > 1
      ? h(
          "ul",
          faults.map((fault) => h("li", fault)),
        )
      : h("p", faults, " ", whatToDo(error)),
    error.more,
    error.advice && h("p", error.advice),
    retry && button("Try again", retry),
  );
}

export function toast(text) {
  const element = h("p.toast", sign("good"), text);
  document.getElementById("toasts").replaceChildren(element);
  setTimeout(() => element.remove(), 5000);
}
