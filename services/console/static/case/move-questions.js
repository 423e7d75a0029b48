// What the user must decide before a case can move, and the instructions that follow from it.

import { fill, h } from "../lib/dom.js";
import { exactPercent } from "../lib/format.js";
import { checkbox, select } from "../ui/forms.js";
import { hint } from "../ui/layout.js";
import { priorFields } from "./assumptions.js";
import { referenceTo, resultText } from "./recording.js";

// No id or state can hold a control character.
const NOTHING = "\n";
// The settings that a move can only put back to the model's.
const CLEARED = {
  hypothesis: "Weigh the model's own hypothesis instead",
  propositions: "Compare the model's own propositions instead",
  tests: "Use the model's own list of tests instead",
  watch: "Stop watching the nodes that the case watches",
  samples: "Use the model's own amounts of sample instead",
  setups: "Use the model's own set-up costs instead",
};
const valueOf = (field) => field.querySelector("select").value;
const question = (label, options, more) =>
  select(label, "", [["", "Choose"], ...options], { required: true, ...more });
const covers = (numbers, states) =>
  Object.keys(numbers).length === states.length && states.every((each) => each in numbers);
const fits = ({ state, likelihood }, states) =>
  likelihood ? covers(likelihood, states) : !state || states.includes(state);

export class MoveQuestions {
  #nodes = new Map();
  #sources = new Map();
  #cleared = new Set();
  #misfits = new Set();
  // These follow from what each node becomes: by finding or threshold, and by a prior's node.
  #states = new Map();
  #priors = new Map();
  #following = h("div.stack");
  element = h("div.stack", this.#following);

  constructor({ details, outline }, next) {
    Object.assign(this, { details, outline, next });
    const held = [
      ...[...details.findings, ...details.thresholds].map(({ node }) => node),
      ...details.tests
        .filter(({ status }) => /ordered|done|unavailable/.test(status))
        .map(({ id }) => id),
      ...Object.keys(details.priors),
    ];
    this.askAbout({
      nodes: held.filter((id) => !next.nodes.has(id) || next.label(id) !== outline.label(id)),
    });
  }

  /** Also takes a refusal's body, with what the service could not carry over. */
  askAbout({ nodes = [], sources = [], findings = [], messages }) {
    for (const id of nodes) if (!this.#nodes.has(id)) this.#askAboutNode(id);
    for (const id of sources) if (!this.#sources.has(id)) this.#askAboutSource(id);
    for (const { event, sender } of findings)
      this.#misfits.add(
        this.details.findings.find((each) => each.event === event && each.sender === sender),
      );
    const field = messages?.[0].arguments.field;
    if (field in CLEARED && !this.#cleared.has(field)) {
      this.#cleared.add(field);
      this.element.append(checkbox(CLEARED[field], "", { required: true }));
    }
    this.#askWhatFollows();
  }

  #askAboutNode(id) {
    const { details, outline, next } = this;
    const others = next.options([...next.nodes.keys()].filter((other) => other !== id));
    const same = next.nodes.has(id) ? [[id, `${next.label(id)} (the same thing)`]] : [];
    const nothing = details.findings.some(({ node }) => node === id)
      ? "retract its results"
      : "let it go";
    const field = question(
      `What does “${outline.label(id)}” become?`,
      [...same, [NOTHING, `Nothing: ${nothing}`], ...others],
      {
        hint: same.length > 0 && `In its place is now “${next.label(id)}”.`,
        onchange: () => this.#askWhatFollows(),
      },
    );
    this.#nodes.set(id, field);
    this.#following.before(field);
  }

  #askAboutSource(id) {
    const others = [...this.next.sources.keys()].map((each) => [each, this.next.sourceLabel(each)]);
    const label = `What does the source “${this.outline.sourceLabel(id)}” become?`;
    this.#sources.set(
      id,
      question(label, [[NOTHING, "Nothing: let its reliability go"], ...others]),
    );
    this.element.append(this.#sources.get(id));
  }

  #heirOf = (id) => (this.#nodes.has(id) ? valueOf(this.#nodes.get(id)) : id);

  #askWhatFollows() {
    const [{ details, outline, next }, states, priors] = [this, new Map(), new Map()];
    for (const held of [...details.findings, ...details.thresholds]) {
      const heir = this.#heirOf(held.node);
      if (!next.nodes.has(heir) || (fits(held, next.states(heir)) && !this.#misfits.has(held)))
        continue;
      const [what, nothing] = held.event
        ? [`the result “${outline.label(held.node)}: ${resultText(outline, held)}”`, "retract it"]
        : [
            `the threshold of ${exactPercent(held.probability)} for “${outline.claim(held.node, held.state)}”`,
            "remove it",
          ];
      const options = [
        [NOTHING, `Nothing: ${nothing}`],
        ...next.states(heir).map((each) => [each, next.stateLabel(each)]),
      ];
      const value = this.#states.has(held) ? valueOf(this.#states.get(held)) : null;
      states.set(held, question(`What does ${what} become?`, options, { value }));
    }
    for (const [node, prior] of Object.entries(details.priors)) {
      const heir = next.nodes.get(this.#heirOf(node));
      if (heir && (heir.parents.length || !covers(prior, heir.states)))
        priors.set(
          node,
          this.#priors.get(node)?.heir === heir ? this.#priors.get(node) : this.#priorFor(heir),
        );
    }
    [this.#states, this.#priors] = [states, priors];
    fill(
      this.#following,
      [...states.values()],
      [...priors.values()].map((each) => each.element),
    );
  }

  #priorFor(heir) {
    const title = h("legend", `The case's prior for “${this.next.label(heir.id)}” no longer fits`);
    if (heir.parents.length)
      return {
        heir,
        read: () => null,
        element: h("fieldset", title, hint("It now follows from the model, so it is dropped.")),
      };
    const { fields, read } = priorFields(this.next, heir.id, null, { required: false });
    const element = h(
      "fieldset",
      title,
      hint("Give a new one, or leave these empty to use the model's."),
      h("div.pair", fields),
    );
    return { heir, read, element };
  }

  #stateOf = (held) => (this.#states.has(held) ? valueOf(this.#states.get(held)) : held.state);
  #isLost = (held) => [this.#heirOf(held.node), this.#stateOf(held)].includes(NOTHING);

  /** The service carries over by itself all that these leave out. */
  get instructions() {
    const { findings, thresholds, priors } = this.details;
    const renames = (fields) =>
      [...fields]
        .filter(([id, field]) => valueOf(field) !== id)
        .map(([id, field]) => [id, valueOf(field) === NOTHING ? null : valueOf(field)]);
    const lists = Object.entries({
      map: findings
        .filter((each) => this.#states.has(each) && !this.#isLost(each))
        .map((each) => ({ ...referenceTo(each), state: this.#stateOf(each) })),
      retract: findings.filter(this.#isLost).map(referenceTo),
      rename: Object.fromEntries(renames(this.#nodes)),
      rename_sources: Object.fromEntries(renames(this.#sources)),
    }).filter(([, each]) => Object.keys(each).length);
    const data = Object.fromEntries([
      ...lists,
      ...[...this.#cleared].map((field) => [field, null]),
    ]);

    if (thresholds.some((each) => this.#states.has(each) || this.#isLost(each)))
      data.thresholds = thresholds
        .filter((each) => !this.#isLost(each))
        .map((each) => ({ ...each, node: this.#heirOf(each.node), state: this.#stateOf(each) }));
    if (
      Object.keys(priors).some((node) => this.#priors.has(node) || this.#heirOf(node) === NOTHING)
    ) {
      const carried = Object.entries(priors).map(([node, prior]) => [
        this.#heirOf(node),
        this.#priors.has(node) ? this.#priors.get(node).read() : prior,
      ]);
      data.priors = Object.fromEntries(
        carried.filter(([node, prior]) => node !== NOTHING && prior),
      );
    }
    return data;
  }
}
