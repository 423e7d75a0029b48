// The expert's view of a framework: a row for each indicator, a column for each hypothesis.

import { button, fill, h } from "../lib/dom.js";
import { facts } from "../lib/facts.js";
import { hint } from "../ui/layout.js";
import { empty, stepsOf } from "../ui/notices.js";
import { pager } from "../ui/pager.js";
import { editor } from "./editor.js";
import { editEntry, editExclusion } from "./entries.js";
import { grid, inputsAt } from "./grid.js";
import { sourcesPart } from "./sources.js";

// Paging says that there are more hypotheses; a tablet's hidden scroll bar would not.
const columnsThatFit = () => Math.min(4, Math.max(1, Math.floor((innerWidth - 260) / 250)));

export function matrixTab(page) {
  const editing = editor(page, { redraw, pointAt });
  const { draft, readOnly, onEdit } = editing;
  const [body, scale] = [h("div"), h("datalist", { id: "scale" })];
  const shown = { hypotheses: [], indicators: [] };
  const sources = sourcesPart(editing, editing.update);

  function chooser(what, size, text) {
    const onPage = (ids) => {
      shown[what] = ids;
      drawGrid();
    };
    return pager({ what, size, text, onPage });
  }

  const pagers = {
    hypotheses: chooser("hypotheses", columnsThatFit(), draft.label),
    indicators: chooser(
      "indicators",
      20,
      (id) => `${draft.label(id)} ${draft.indicators.get(id).category ?? ""}`,
    ),
  };
  const idsOf = (axis) => (axis === "indicators" ? [...draft.indicators.keys()] : draft.columns);
  function reveal(section, id) {
    const axis = section === "indicators" ? section : "hypotheses";
    pagers[axis].reveal(Math.max(0, idsOf(axis).indexOf(id)));
  }

  function drawGrid() {
    const indicators = shown.indicators.filter((id) => draft.indicators.has(id));
    const none =
      !draft.indicators.size &&
      empty(
        "There are no indicators yet",
        !readOnly && "Add one, then say how likely it is under each hypothesis.",
      );
    fill(body, grid(draft, indicators, shown.hypotheses, { readOnly, edit, onEdit }), none);
  }

  function redraw() {
    for (const [axis, each] of Object.entries(pagers)) each.set(idsOf(axis));
    sources.update();
    const words = new Set([...facts.SCALE, ...Object.keys(draft.document.scale ?? {})]);
    fill(
      scale,
      [...words].map((value) => h("option", { value })),
    );
  }

  function edit(section, id) {
    const done = (edited) => {
      editing.update();
      if (edited && !id) reveal(section, edited);
    };
    if (section === "exclusions") editExclusion(draft, id, done);
    else editEntry(draft, section, id, done);
  }

  function pointAt(fault) {
    const [section, index, field, hypothesis, row] = stepsOf(fault);
    const id =
      ["hypotheses", "exclusions", "indicators"].includes(section) &&
      [...draft[section].keys()][index];
    if (!id) return null;
    const { group, first } = fault.messages[0].arguments;
    const cell = first ? [group, first] : [hypothesis, row?.slice("if_".length)];
    const link = field === "links" ? cell : [];
    reveal(section, id);
    if (link[0]) reveal("hypotheses", link[0]);
    const inputs = inputsAt(body, id, ...link);
    for (const each of inputs) each.ariaInvalid = "true";
    inputs[0]?.focus();
    return id;
  }

  const adders = Object.entries({
    hypotheses: "a hypothesis",
    indicators: "an indicator",
    exclusions: "an exclusion",
  }).map(([section, noun]) => button(`Add ${noun}`, () => edit(section)));
  const element = h(
    "section.card",
    h(
      "div.spread",
      h("h2", "How likely is each indicator?"),
      !readOnly && h("div.actions", editing.status, adders),
    ),
    hint(
      readOnly
        ? "A modeller can change these."
        : "Type 0.3, 30%, 1 in 200, or a word such as “unlikely”. Leave a pair empty for no link. Choose a name to edit or remove it.",
    ),
    editing.notices,
    scale,
    h("div.choosers", pagers.indicators.element, pagers.hypotheses.element),
    body,
    sources.element,
    editing.saver,
  );
  editing.update();
  return { element, update: editing.update };
}
