// What the matrix and a network's tables share: a draft, whether it is stored, and storing it.

import { call, get } from "../lib/api.js";
import { may } from "../lib/caller.js";
import { button, changeDetector, fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { Outline, labelsAcross, loadOutline, revisionAddress } from "../lib/outline.js";
import { person } from "../lib/people.js";
import { watchUnsent } from "../lib/unsent.js";
import { path } from "../lib/urls.js";
import { ask, tell } from "../ui/dialogs.js";
import { form, input } from "../ui/forms.js";
import { badge, notice, toast } from "../ui/notices.js";
import { chooseAfterSave, sendWithChoices } from "./clashes.js";
import { Draft } from "./draft.js";

// A draft outlives its page, so that looking at a case loses no typing.
const drafts = new Map();
watchUnsent(() => [...drafts.values()].some((draft) => draft.isUnstored));

/** What the page should offer to edit: the user's own changes, even if the model is now another. */
export const documentToEdit = (model) =>
  drafts.get(model.name)?.isUnstored ? drafts.get(model.name).document : model.document;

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
    const isChanged = draft.isUnstored;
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
    if (model.revision > draft.revision && !draft.isUnstored && !draft.isBeingStored)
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

  /** The service cannot see a clash with what was typed meanwhile: the next edit's base has it. */
  async function goOn(sent, model, outline, isMerged) {
    const [versions, conflicts] = [{ base: draft.base, sent, typed: draft.snapshot() }, []];
    const labels = labelsAcross(outlineOf(draft), outline);
    draft.continueFrom(versions, model, outline, (conflict) => {
      if (isMerged) conflicts.push(conflict);
      return !isMerged;
    });
    saver.reset();
    page.take(model, outline);
    if (!conflicts.length) return;
    const kept = await chooseAfterSave(labels, conflicts);
    draft.continueFrom(versions, model, outline, ({ id }) => kept.has(id));
  }

  async function store(attempt) {
    const { sent, body } = attempt;
    const send = (choices) =>
      call("PATCH", path`/v1/models/${name}`, { body: { ...body, ...choices } }).catch((error) => {
        error.labels = draft;
        draft.unanswered = error.isPassing ? attempt : null;
        if (error.isPassing)
          error.advice = "It may have been stored. Store it again: nothing is stored twice.";
        throw error;
      });
    const { revision, kind, created } = await sendWithChoices(name, outlineOf(draft), send);
    const isMerged = revision > body.base_revision + Number(created);
    try {
      const [model, outline] = await Promise.all([
        get(revisionAddress(name, revision)),
        kind === "module" ? null : loadOutline(name, revision),
      ]);
      await goOn(sent, model, outline, isMerged);
    } catch (error) {
      error.title = `Stored as revision ${revision}, but that could not be shown`;
      throw error;
    }
    return { revision, created, isMerged };
  }

  function announce({ revision, created, isMerged }) {
    if (draft.patch && isMerged)
      return tell(
        `Stored as revision ${revision}`,
        h(
          "p",
          "It includes a colleague's changes. What you typed while it was being stored is marked, and is not stored yet.",
        ),
      );
    toast(
      created
        ? `Stored as revision ${revision}. Cases stay on theirs until they are moved.`
        : `There was nothing new to store: revision ${revision} has it all.`,
    );
  }

  async function save({ message }) {
    draft.isBeingStored = true;
    try {
      // Only once that is settled is it known what the changes since then are changes to.
      let stored =
        draft.unanswered &&
        (await store(draft.unanswered).catch((error) => {
          if (error.status !== 422) throw error;
        }));
      if (draft.patch) {
        const body = { base_revision: draft.revision, changes: draft.patch, message };
        stored = await store({ sent: draft.snapshot(), body });
      }
      draft.isBeingStored = false;
      update();
      if (stored) announce(stored);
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
