// The expert's view of a framework: a row for each indicator, a column for each hypothesis.

import { may } from "../lib/caller.js";
import { button, fill, h } from "../lib/dom.js";
import { facts } from "../lib/facts.js";
import { count } from "../lib/format.js";
import { ask } from "../ui/dialogs.js";
import { form, input } from "../ui/forms.js";
import { hint } from "../ui/layout.js";
import { badge, empty, notice, toast } from "../ui/notices.js";
import { pager } from "../ui/pager.js";
import { Draft } from "./draft.js";
import { editEntry } from "./entries.js";
import { grid, inputsAt } from "./grid.js";
import { placeOf, saveDraft } from "./saving.js";

// A draft outlives its page, so that looking at a case loses no typing.
const drafts = new Map();
addEventListener(
  "beforeunload",
  (event) => [...drafts.values()].some((draft) => draft.patch) && event.preventDefault(),
);

// Paging says that there are more hypotheses; a tablet's hidden scroll bar would not.
const columnsThatFit = () => Math.min(4, Math.max(1, Math.floor((innerWidth - 260) / 250)));

export function matrixTab({ model, outline, reload }) {
  const draft = drafts.get(model.name)?.patch ? drafts.get(model.name) : new Draft(model, outline);
  drafts.set(model.name, draft);
  const readOnly = !may("manage_models");
  const [body, state] = [h("div"), h("span", { role: "status" })];
  const shown = { hypotheses: [], indicators: [] };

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
  const idsOf = (section) =>
    section === "hypotheses" ? draft.columns : [...draft.indicators.keys()];
  const reveal = (section, id) => pagers[section].reveal(idsOf(section).indexOf(id));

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

  function onEdit() {
    const isChanged = Boolean(draft.patch);
    if (saver.hidden === isChanged || !state.firstChild)
      fill(
        state,
        isChanged ? badge("Changes not stored yet", "warning") : badge("All stored", "good"),
      );
    saver.hidden = !isChanged;
  }

  function refresh() {
    for (const [section, each] of Object.entries(pagers)) each.set(idsOf(section));
    onEdit();
  }

  function edit(section, id) {
    editEntry(draft, section, id, (edited) => {
      refresh();
      if (edited && !id) reveal(section, edited);
    });
  }

  async function forgetDraft() {
    drafts.delete(model.name);
    await reload();
  }

  function pointAt({ section, id, hypothesis, state: row }) {
    reveal(section, id);
    if (hypothesis) reveal("hypotheses", hypothesis);
    const inputs = inputsAt(body, id, hypothesis, row);
    for (const each of inputs) each.ariaInvalid = "true";
    inputs[0]?.focus();
  }

  async function save({ message }) {
    try {
      await saveDraft(draft, message, async ({ revision }) => {
        await forgetDraft();
        toast(`Stored as revision ${revision}. Cases stay on theirs until they are moved.`);
      });
    } catch (error) {
      const place = placeOf(draft, error);
      if (!place) throw error;
      pointAt(place);
      throw new Error(
        `At “${draft.label(place.id)}”: ${error.body.errors[0].detail.replace(/^In the link from .*?['"]: (if_\S+: )?/, "")}`,
      );
    }
  }

  const discard = () =>
    ask("Discard your changes?", h("p", "What you have changed in the matrix is lost."), [
      ["Discard", forgetDraft, "danger"],
    ]);
  const saver = form(
    input("Why (optional)", "message", { maxlength: 1000 }),
    [["Store as a new revision", save]],
    button("Discard", discard),
  );
  saver.classList.add("saver");
  const scale = [...new Set([...facts.SCALE, ...Object.keys(model.document.scale ?? {})])];
  const repeats = model.document.repeat?.length;
  refresh();

  return h(
    "section.card",
    h(
      "div.spread",
      h("h2", "How likely is each indicator?"),
      !readOnly &&
        h(
          "div.actions",
          state,
          button("Add a hypothesis", () => edit("hypotheses")),
          button("Add an indicator", () => edit("indicators")),
        ),
    ),
    hint(
      readOnly
        ? "A modeller can change these."
        : "Type 0.3, 30%, 1 in 200, or a word such as “unlikely”. Leave a pair empty for no link. Choose a name to edit or remove it.",
    ),
    draft.revision !== model.revision &&
      notice(
        "info",
        `You are editing from revision ${draft.revision}`,
        h("p", "What has changed since is not shown, but is kept when you store yours."),
      ),
    repeats > 0 &&
      notice(
        "info",
        `The entries of ${count(repeats, "repeated group")} are not shown`,
        h("p", "To change them, download the model, edit the file and upload it."),
      ),
    h(
      "datalist",
      { id: "scale" },
      scale.map((value) => h("option", { value })),
    ),
    h("div.choosers", pagers.indicators.element, pagers.hypotheses.element),
    body,
    saver,
  );
}
