// The frames that pages are made of.

import { h } from "../lib/dom.js";

export const card = (title, ...body) => h("section.card", h("h2", title), body);

/** A card of numbers, which the styles mark when they are out of date. */
export const figures = (title, ...body) => h("section.card.figures", h("h2", title), body);

export const hint = (...text) => h("p.hint", text);

export const pageHeading = (title, details, ...actions) =>
  h(
    "div.page-heading",
    h("div", h("h1", title), details && h("p.details", details)),
    h("div.actions", actions),
  );

export const link = (href, ...text) => h("a", { href, key: href }, text);

/** Each column is [heading, what to show of a row, class]. The first names the row. */
export function table(caption, columns, rows) {
  const shown = columns.filter(Boolean);
  const cell =
    (row, index) =>
    ([, draw, kind], at) =>
      h(at ? "td" : "th", { class: kind, scope: at ? null : "row" }, [draw(row, index)]);
  return h(
    "div.scroll",
    h(
      "table",
      h("caption.unseen", caption),
      h(
        "thead",
        h(
          "tr",
          shown.map(([heading, , kind]) => h("th", { scope: "col", class: kind }, heading)),
        ),
      ),
      h(
        "tbody",
        rows.map((row, index) => h("tr", shown.map(cell(row, index)))),
      ),
    ),
  );
}

export const actionsColumn = (draw) => [
  h("span.unseen", "Actions"),
  (row) => h("div.actions", draw(row)),
  "end",
];

export const terms = (pairs) =>
  h(
    "dl.terms",
    pairs.filter(Boolean).map(([term, value]) => h("div", h("dt", term), h("dd", value))),
  );

/** A bar's number is always written beside it, so screen readers pass over the bar. */
export const bar = (share, start = 0) =>
  h(
    "span.bar",
    { "aria-hidden": "true" },
    h("span", { style: { width: `${share * 100}%`, marginLeft: `${start * 100}%` } }),
  );

/** Its content is built when it is first opened, so a large tree costs only what is seen. */
export function fold(summary, content, open = false) {
  const element = h("details", { open }, h("summary", summary));
  const build = () => element.open && element.children.length === 1 && element.append(content());
  element.addEventListener("toggle", build);
  build();
  return element;
}
