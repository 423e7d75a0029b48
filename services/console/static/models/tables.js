// A network's tables, one node at a time.

import { fill, h } from "../lib/dom.js";
import { select } from "../ui/forms.js";
import { hint } from "../ui/layout.js";
import { empty, stepsOf } from "../ui/notices.js";
import { pager } from "../ui/pager.js";
import { isSame } from "./draft.js";
import { editor } from "./editor.js";

const [ROWS, COLUMNS] = [20, 12];

/** The parents' states that a row is for. The last parent changes fastest. */
function givenIn(draft, parents, row) {
  let rest = row;
  return parents
    .toReversed()
    .map((parent) => {
      const states = draft.states(parent);
      const state = states[rest % states.length];
      rest = Math.floor(rest / states.length);
      return state;
    })
    .toReversed();
}

function grid({ draft, readOnly, onEdit }, id, rows, columns) {
  const { states, parents = [] } = draft.nodes.get(id);
  const stored = draft.base.nodes.get(id).table;

  function cell(row, column, condition) {
    const was = stored[row][column];
    function oninput({ target }) {
      const typed = target.value.trim() === String(was) ? was : target.value.trim();
      const { table } = draft.nodes.get(id);
      draft.set("nodes", id, { table: table.with(row, table[row].with(column, typed)) });
      target.classList.toggle("changed", typed !== was);
      target.ariaInvalid = null;
      onEdit();
    }
    const value = draft.nodes.get(id).table[row][column];
    return h(
      "td",
      h("input", {
        type: "text",
        value: String(value),
        class: value !== was && "changed",
        "aria-label": `Chance of ${states[column]}${condition}`,
        key: `table ${row} ${column}`,
        readonly: readOnly ? "" : null,
        autocomplete: "off",
        oninput,
      }),
    );
  }

  function line(row) {
    const given = givenIn(draft, parents, row).map((state, at) => [
      draft.label(parents[at]),
      state,
    ]);
    const condition = given.length
      ? `, if ${given.map((pair) => pair.join(": ")).join(" and ")}`
      : "";
    const heading = given.map(([label, state]) => h("div", h("span.muted", `${label}: `), state));
    return h(
      "tr",
      h("th", { scope: "row" }, given.length ? heading : "Before any finding"),
      columns.map((column) => cell(row, column, condition)),
    );
  }

  const headings = columns.map((column) => h("th", { scope: "col" }, states[column]));
  return h(
    "div.scroll",
    h(
      "table.matrix",
      h("caption.unseen", `The table of ${draft.label(id)}`),
      h("thead", h("tr", h("th", { scope: "col" }, parents.length ? "If" : "Prior"), headings)),
      h("tbody", rows.map(line)),
    ),
  );
}

export function tablesTab(page) {
  const editing = editor(page, { redraw, pointAt });
  const { draft, readOnly } = editing;
  const [chooser, body] = [h("div.filters"), h("div")];
  const shown = { rows: [], states: [] };
  let chosen;

  const axis = (what, size) =>
    pager({
      what,
      size,
      onPage(places) {
        shown[what] = places;
        // The other axis may still be at a page of the table before.
        const columns = shown.states.filter((at) => at < draft.states(chosen).length);
        fill(body, grid(editing, chosen, shown.rows, columns));
      },
    });
  const pagers = { rows: axis("rows", ROWS), states: axis("states", COLUMNS) };

  function redraw() {
    if (!draft.nodes.size) return fill(body, empty("There are no tables to show"));
    if (!draft.nodes.has(chosen)) [chosen] = draft.nodes.keys();
    const text = (id) =>
      draft.label(id) + (isSame(draft.nodes.get(id), draft.base.nodes.get(id)) ? "" : " (changed)");
    const options = [...draft.nodes.keys()].map((id) => [id, text(id)]);
    const onchange = (event) => show(event.target.value, 0);
    fill(chooser, select("Table of", "", options, { value: chosen, key: "node", onchange }));
    const { table, states } = draft.nodes.get(chosen);
    pagers.rows.set([...table.keys()]);
    pagers.states.set([...states.keys()]);
  }

  function show(id, row) {
    chosen = id;
    redraw();
    pagers.rows.reveal(row);
  }

  /** A number that cannot be read is placed in the edit, and a row's sum in the model. */
  function pointAt(fault) {
    const steps = stepsOf(fault);
    const isInEdit = steps[0] === "changes";
    const id = isInEdit ? steps[2] : steps[0] === "nodes" && [...draft.nodes.keys()][steps[1]];
    if (!draft.nodes.has(id)) return null;
    const row = isInEdit
      ? Number(steps[4])
      : (fault.messages[0].arguments.what?.[0].arguments.row ?? 1) - 1;
    show(id, row);
    const inputs = body.querySelectorAll(`[data-key^="table ${row} "]`);
    for (const each of inputs) each.ariaInvalid = "true";
    inputs[0]?.focus();
    return isInEdit && id;
  }

  const element = h(
    "section.card",
    h("div.spread", h("h2", "How likely is each state?"), editing.status),
    hint(
      readOnly
        ? "A modeller can change these."
        : "Type 0.3, 30% or 1 in 200. Each row must sum to 1.",
    ),
    editing.notices,
    chooser,
    h("div.choosers", pagers.rows.element, pagers.states.element),
    body,
    editing.saver,
  );
  editing.update();
  return { element, update: editing.update };
}
