// Moving a case to another revision of its model: what changes, and what each result becomes.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { labelsAcross, loadOutline, revisionAddress } from "../lib/outline.js";
import { changeList } from "../models/changes.js";
import { fetched } from "../ui/answer.js";
import { ask } from "../ui/dialogs.js";
import { select } from "../ui/forms.js";
import { strictAct } from "./act.js";
import { referenceTo, resultText } from "./recording.js";

// No id or state can hold a control character.
const NOTHING = "\n";
const valueOf = (field) => field.querySelector("select").value;
const question = (label, options, more) =>
  select(label, "", [["", "Choose"], ...options], { required: true, ...more });

function fits({ state, likelihood }, states) {
  if (!likelihood) return !state || states.includes(state);
  return (
    Object.keys(likelihood).length === states.length && states.every((each) => each in likelihood)
  );
}

/** What the user must decide before a case can move, and the instructions that follow from it. */
class Questions {
  element = h("div.stack");
  #nodes = new Map();
  #sources = new Map();
  #results = new Map();
  #misfits = new Set();
  #resultFields = h("div.stack");

  constructor({ details, outline }, next) {
    Object.assign(this, { findings: details.findings, outline, next });
    this.element.append(this.#resultFields);
    const held = [
      ...details.findings.map(({ node }) => node),
      ...details.tests
        .filter(({ status }) => /ordered|done|unavailable/.test(status))
        .map(({ id }) => id),
      ...Object.keys(details.priors),
      ...details.thresholds.map(({ node }) => node),
    ];
    this.askAbout({
      nodes: held.filter((id) => !next.nodes.has(id) || next.label(id) !== outline.label(id)),
    });
  }

  /** Also takes what the service found that it could not carry over. */
  askAbout({ nodes = [], sources = [], findings = [] }) {
    const { outline, next } = this;
    for (const id of nodes) {
      if (this.#nodes.has(id)) continue;
      const others = next.options([...next.nodes.keys()].filter((other) => other !== id));
      const same = next.nodes.has(id) ? [[id, `${next.label(id)} (the same thing)`]] : [];
      const nothing = this.findings.some(({ node }) => node === id)
        ? "retract its results"
        : "let it go";
      const options = [...same, [NOTHING, `Nothing: ${nothing}`], ...others];
      const hint = same.length > 0 && `Its id now stands for “${next.label(id)}”.`;
      const onchange = () => this.#askAboutResults();
      this.#nodes.set(
        id,
        question(`What does “${outline.label(id)}” become?`, options, { hint, onchange }),
      );
      this.#resultFields.before(this.#nodes.get(id));
    }
    for (const id of sources.filter((each) => !this.#sources.has(each))) {
      const others = [...next.sources.keys()].map((each) => [each, next.sourceLabel(each)]);
      const label = `What does the source “${outline.sourceLabel(id)}” become?`;
      this.#sources.set(
        id,
        question(label, [[NOTHING, "Nothing: let its reliability go"], ...others]),
      );
      this.element.append(this.#sources.get(id));
    }
    for (const { event, sender } of findings)
      this.#misfits.add(
        this.findings.find((each) => each.event === event && each.sender === sender),
      );
    this.#askAboutResults();
  }

  #heirOf = (id) => (this.#nodes.has(id) ? valueOf(this.#nodes.get(id)) : id);

  #askAboutResults() {
    const [{ outline, next }, asked] = [this, new Map()];
    for (const finding of this.findings) {
      const heir = this.#heirOf(finding.node);
      if (!next.nodes.has(heir)) continue;
      const states = next.states(heir);
      if (fits(finding, states) && !this.#misfits.has(finding)) continue;
      const label = `What does the result “${outline.label(finding.node)}: ${resultText(outline, finding)}” become?`;
      const options = [
        [NOTHING, "Nothing: retract it"],
        ...states.map((each) => [each, next.stateLabel(each)]),
      ];
      const before = this.#results.get(finding);
      asked.set(finding, question(label, options, { value: before && valueOf(before) }));
    }
    fill(this.#resultFields, [...(this.#results = asked).values()]);
  }

  get instructions() {
    const renames = (fields) =>
      [...fields]
        .filter(([id, field]) => valueOf(field) !== id)
        .map(([id, field]) => [id, valueOf(field) === NOTHING ? null : valueOf(field)]);
    const fate = (finding) => this.#results.has(finding) && valueOf(this.#results.get(finding));
    const isLost = (finding) => [this.#heirOf(finding.node), fate(finding)].includes(NOTHING);
    const lists = {
      map: this.findings
        .filter((finding) => fate(finding) && !isLost(finding))
        .map((finding) => ({ ...referenceTo(finding), state: fate(finding) })),
      retract: this.findings.filter(isLost).map(referenceTo),
      rename: Object.fromEntries(renames(this.#nodes)),
      rename_sources: Object.fromEntries(renames(this.#sources)),
    };
    return Object.fromEntries(Object.entries(lists).filter(([, each]) => Object.keys(each).length));
  }
}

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
    questions = new Questions({ details, outline }, next);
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
