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

/**
 * Each column is [heading, what to show of a row, class]. The first names the row. On a phone, the
 * rows of a wide table are stacked, and each cell repeats its heading.
 */
export function table(caption, columns, rows) {
  const shown = columns.filter(Boolean);
  const headings = shown.map(([heading, , kind]) =>
    h("th", { scope: "col", class: kind }, heading),
  );
  const cell =
    (row, index) =>
    ([, draw, kind], at) => {
      const heading = headings[at].firstChild;
      const label = heading.nodeType === Node.TEXT_NODE ? heading.data : null;
      const attributes = { class: kind, scope: at ? null : "row", "data-label": label };
      return h(at ? "td" : "th", attributes, [draw(row, index)]);
    };
  return h(
    "div.scroll",
    h(
      "table",
      { class: shown.length > 2 && "wide" },
      h("caption.unseen", caption),
      h("thead", h("tr", headings)),
      h(
        "tbody",
        rows.map((row, index) => h("tr", shown.map(cell(row, index)))),
      ),
    ),
  );
}

/** A card with buttons beside its title. */
export const cardWith = (title, actions, ...body) =>
  h("section.card", h("div.spread", h("h2", title), h("div.actions", actions)), body);

/** One of a list of `ul.rows`: what it is, and what can be done to it. */
export const item = (about, ...actions) => h("li", h("div", about), h("div.actions", actions));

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
