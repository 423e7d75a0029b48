// The matrix's table, for the rows and columns that are on the page.

import { button, h } from "../lib/dom.js";
import { amount } from "../lib/format.js";
import { probabilityInputs } from "./cells.js";

const cellKey = (...ids) => JSON.stringify(ids);

export function grid(draft, indicators, columns, { readOnly, edit, onEdit }) {
  const name = (section, id) =>
    readOnly || !draft[section].has(id)
      ? draft.label(id)
      : button(draft.label(id), () => edit(section, id), {
          class: "name",
          key: cellKey(id),
          title: "Edit or remove",
        });
  const inputs = (node, write, options) =>
    probabilityInputs(draft, node, {
      ...options,
      readOnly,
      write(value) {
        write(value);
        onEdit();
      },
    });
  const span = (id) => draft.states(id).length;

  function heading(id) {
    const rival = draft.hypotheses.get(id)?.alternative_to;
    const about = rival
      ? `Alternative to: ${draft.label(rival)}`
      : draft.exclusions.has(id)
        ? `${draft.exclusions.get(id).exhaustive ? "Exactly" : "At most"} one of these`
        : draft.indicators.has(id) && "Sub-hypothesis";
    return h(
      "th.first",
      { scope: "colgroup", colspan: span(id) },
      name(draft.exclusions.has(id) ? "exclusions" : "hypotheses", id),
      h("small", about),
      draft.groupOf(id) && h("small", "Excludes its rivals"),
    );
  }

  function prior(id) {
    const [value, stored] = [draft.hypotheses.get(id)?.prior, draft.base.hypotheses.get(id)?.prior];
    const options = {
      value,
      stored,
      name: `Prior of ${draft.label(id)}`,
      key: cellKey(id),
      placeholder: draft.groupOf(id) ? "shares the rest" : "even",
    };
    const write = (typed) => draft.set("hypotheses", id, { prior: typed });
    return h(
      "td.first",
      { colspan: span(id) },
      draft.hypotheses.has(id) ? inputs(id, write, options) : h("small", "Follows from others"),
    );
  }

  function link(indicator, id) {
    if (indicator === id || draft.jointOver(indicator, id)) {
      return h(
        "td.first",
        { colspan: span(id) },
        h("small", indicator === id ? "Itself" : "In a joint table"),
      );
    }
    return draft.states(id).map((state, index) => {
      const at = [indicator, id, state];
      const label = `${draft.label(indicator)}, if ${draft.label(id)} is ${draft.stateLabel(state)}`;
      const options = {
        value: draft.cell(...at),
        stored: draft.storedCell(...at),
        name: label,
        key: cellKey(...at),
        placeholder: draft.exclusions.has(id) ? "optional" : "no link",
      };
      return h(
        "td",
        { class: !index && "first" },
        inputs(indicator, (value) => draft.setCell(...at, value), options),
      );
    });
  }

  function row(id) {
    const stated = draft.statedState(id);
    const about = [
      draft.indicators.get(id).category,
      stated && stated !== "true" && `chance of “${stated}”`,
      draft.tests.get(id)?.cost !== undefined && `cost ${amount(draft.tests.get(id).cost)}`,
    ]
      .filter(Boolean)
      .join(" · ");
    return h(
      "tr",
      h("th", { scope: "row" }, name("indicators", id), h("small", about)),
      columns.map((column) => link(id, column)),
    );
  }

  const conditions = (id) =>
    draft
      .states(id)
      .map((state, index) =>
        h("th", { scope: "col", class: !index && "first" }, `if ${draft.stateLabel(state)}`),
      );
  return h(
    "div.scroll",
    h(
      "table.matrix",
      h("caption.unseen", "The matrix"),
      h(
        "thead",
        h("tr", h("th", { scope: "row" }, "Hypothesis"), columns.map(heading)),
        h("tr", h("th", { scope: "row" }, "Prior"), columns.map(prior)),
        h("tr", h("th", { scope: "col" }, "Indicator"), columns.map(conditions)),
      ),
      h("tbody", indicators.map(row)),
    ),
  );
}

/** The inputs of an entry, of one of its links, or of one state of that link. */
export function inputsAt(element, ...ids) {
  const start = cellKey(...ids.filter(Boolean)).slice(0, -1);
  const isThere = ({ dataset: { key } }) =>
    key.startsWith(start) && ",]".includes(key[start.length]);
  return [...element.querySelectorAll("input")].filter(isThere);
}
