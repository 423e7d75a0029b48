// What the matrix and a network's tables share: a draft, whether it is stored, and storing it.

import { call, get } from "../lib/api.js";
import { may } from "../lib/caller.js";
import { button, changeDetector, fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { Outline, loadOutline, revisionAddress } from "../lib/outline.js";
import { person } from "../lib/people.js";
import { watchUnsent } from "../lib/unsent.js";
import { path } from "../lib/urls.js";
import { ask, tell } from "../ui/dialogs.js";
import { form, input } from "../ui/forms.js";
import { badge, notice, toast } from "../ui/notices.js";
import { sendWithChoices } from "./clashes.js";
import { Draft } from "./draft.js";

// A draft outlives its page, so that looking at a case loses no typing.
const drafts = new Map();
watchUnsent(() => [...drafts.values()].some((draft) => draft.patch));

/** What the page should offer to edit: the user's own changes, even if the model is now another. */
export const documentToEdit = (model) =>
  drafts.get(model.name)?.patch ? drafts.get(model.name).document : model.document;

function outlineOf(draft) {
  const ids = ["hypotheses", "exclusions", "indicators", "nodes"].flatMap((each) => [
    ...draft[each].keys(),
  ]);
  const nodes = ids.map((id) => ({ id, label: draft.label(id), states: draft.states(id) }));
  return new Outline({
    nodes,
    sources: Object.fromEntries(draft.sources),
    hypotheses: [...draft.hypotheses.keys()],
  });
}

/** `redraw` shows the draft afresh. `pointAt` shows where a fault is, and gives its entry's id. */
export function editor(page, { redraw, pointAt }) {
  const { name } = page.model;
  if (!drafts.has(name)) drafts.set(name, new Draft(page.model, page.outline));
  const [draft, readOnly] = [drafts.get(name), !may("manage_models")];
  const [status, notices, statusDiffers] = [
    h("span", { role: "status" }),
    h("div.stack"),
    changeDetector(),
  ];

  function onEdit() {
    const isChanged = Boolean(draft.patch);
    if (statusDiffers(isChanged) && !readOnly)
      fill(
        status,
        isChanged ? badge("Changes not stored yet", "warning") : badge("All stored", "good"),
      );
    saver.hidden = !isChanged;
  }

  /** A newer revision takes the draft's place, unless the user has changes, or may be making some. */
  function update() {
    const { model, outline } = page;
    if (model.revision > draft.revision && !draft.patch && !draft.isBeingStored)
      draft.startFrom(model, outline);
    const repeats = draft.document.repeat?.length;
    fill(
      notices,
      model.revision > draft.revision &&
        notice(
          "info",
          `You are editing from revision ${draft.revision}`,
          h(
            "p",
            person(model.created_by),
            model.kind === draft.document.kind
              ? ` has since stored revision ${model.revision}. It is not shown here, but is merged with yours when you store them.`
              : ` has since replaced it with a ${model.kind}, so your changes cannot be stored. Note what you need, then discard them.`,
          ),
        ),
      repeats > 0 &&
        notice(
          "info",
          `The entries of ${count(repeats, "repeated group")} are not shown`,
          h("p", "To change them, download the model, edit the file and upload it."),
        ),
    );
    redraw();
    onEdit();
  }

  async function store(message) {
    const [sent, base] = [draft.snapshot(), draft.revision];
    const body = { base_revision: base, changes: draft.patch, message };
    const send = (choices) =>
      call("PATCH", path`/v1/models/${name}`, { body: { ...body, ...choices } }).catch((error) => {
        error.labels = draft;
        throw error;
      });
    const { revision, kind } = await sendWithChoices(name, outlineOf(draft), send);
    try {
      const [model, outline] = await Promise.all([
        get(revisionAddress(name, revision)),
        kind === "module" ? null : loadOutline(name, revision),
      ]);
      draft.continueFrom(sent, model, outline);
      draft.isBeingStored = false;
      saver.reset();
      page.take(model, outline);
    } catch (error) {
      error.title = `Stored as revision ${revision}, but that could not be shown`;
      throw error;
    }
    if (draft.patch && revision > base + 1)
      return tell(
        `Stored as revision ${revision}`,
        h(
          "p",
          "It includes a colleague's changes. What you typed while it was being stored is marked, and is not stored yet.",
        ),
      );
    toast(
      revision > base
        ? `Stored as revision ${revision}. Cases stay on theirs until they are moved.`
        : "There was nothing new to store.",
    );
  }

  async function save({ message }) {
    draft.isBeingStored = true;
    try {
      await store(message);
    } catch (error) {
      const id = error.body?.errors && pointAt(error.body.errors[0]);
      if (id && error.code !== "in-link") error.place = `At “${draft.label(id)}”`;
      throw error;
    } finally {
      draft.isBeingStored = false;
    }
  }

  function discard() {
    draft.startFrom(page.model, page.outline);
    page.take(page.model, page.outline);
  }
  const confirmDiscarding = () =>
    ask("Discard your changes?", h("p", "What you have changed since you last stored is lost."), [
      ["Discard", discard, "danger"],
    ]);
  const saver = form(
    input("Why (optional)", "message", { maxlength: 1000 }),
    [["Store as a new revision", save]],
    button("Discard", confirmDiscarding),
  );
  saver.classList.add("saver");
  return { draft, readOnly, status, notices, saver, onEdit, update };
}
