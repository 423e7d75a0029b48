// Moving a case to another revision of its model.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { labelsAcross, loadOutline, revisionAddress } from "../lib/outline.js";
import { changeList } from "../models/changes.js";
import { fetched } from "../ui/answer.js";
import { ask } from "../ui/dialogs.js";
import { strictAct } from "./act.js";
import { MoveQuestions } from "./move-questions.js";

/** `stranded` has any nodes that an earlier move left behind. */
export function moveCase(live, revision, stranded = []) {
  const [{ details, outline }, act] = [live, strictAct(live)];
  const isRepair = revision === details.revision;
  const life = new AbortController();
  let questions;

  const load = (options) =>
    Promise.all([
      loadOutline(details.model, revision),
      get(`${revisionAddress(details.model, revision)}/diff?against=${details.revision}`, options),
    ]);
  function draw([next, { items }]) {
    questions = new MoveQuestions({ details, outline }, next);
    questions.askAbout({ nodes: stranded });
    const changes = !isRepair && [
      h("h3", "What changes in the model"),
      changeList(labelsAcross(next, outline), items, 6),
    ];
    return [questions.element, changes];
  }

  async function move() {
    if (!questions) throw new Error("Wait until the changes are shown.");
    const event = { type: "case.updated", data: { revision, ...questions.instructions } };
    try {
      return await act.send(event, `The case is now on revision ${revision}.`);
    } catch (error) {
      error.labels = labelsAcross(outline, questions.next);
      // What would fit instead is in the new revision's names, and cannot be chosen yet.
      if (error.code === "setting-misfits") error.body.errors[0].messages.length = 1;
      if (error.status === 409) questions.askAbout(error.body);
      throw error;
    }
  }

  const text = `The case is assessed again with revision ${revision}. Its results are kept, unless you say otherwise here, and the audit trail records the move.`;
  const title = isRepair ? "Say what each became" : `Move to revision ${revision}`;
  const fields = [h("p", text), fetched(life.signal, load, draw)];
  const dialog = ask(title, fields, [[isRepair ? "Save" : "Move the case", move]]);
  dialog.classList.add("broad");
  dialog.addEventListener("ended", () => life.abort());
}
