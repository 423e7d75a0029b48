// What the user must decide before a case can move, and the instructions that follow from it.

import { fill, h } from "../lib/dom.js";
import { exactPercent } from "../lib/format.js";
import { checkbox, numberInput, select } from "../ui/forms.js";
import { hint } from "../ui/layout.js";
import { priorFields, propositionFields } from "./assumptions.js";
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
const valueOf = (field) => field.querySelector("select, input").value;
const question = (label, options, more) =>
  select(label, "", [["", "Choose"], ...options], { required: true, ...more });
const group = (title, ...body) => h("fieldset", h("legend", title), body);

// Each of these gives an `element`, and a `read` that gives what it becomes, or null for nothing.

function stateQuestion(next, heir, what, nothing) {
  const states = heir.states.map((each) => [each, next.stateLabel(each)]);
  const element = question(`What does ${what} become?`, [
    [NOTHING, `Nothing: ${nothing}`],
    ...states,
  ]);
  return {
    element,
    read: () => (valueOf(element) === NOTHING ? null : { state: valueOf(element) }),
  };
}

/** A likelihood is never offered a state: that would make an uncertain result certain. */
function likelihoodQuestion(next, heir, what, kept) {
  const fields = heir.states.map((state) =>
    numberInput(`If it is really ${next.stateLabel(state)}`, "", {
      value: kept[state],
      required: true,
    }),
  );
  const weights = h("fieldset.pair", fields);
  const onchange = (event) => (weights.disabled = event.target.checked);
  const likelihood = () =>
    Object.fromEntries(heir.states.map((state, at) => [state, Number(valueOf(fields[at]))]));
  return {
    element: group(
      `What does ${what} become?`,
      weights,
      checkbox("Retract it instead", "", { onchange }),
    ),
    read: () => (weights.disabled ? null : { likelihood: likelihood() }),
  };
}

function priorQuestion(next, heir, kept) {
  const title = `The case's prior for “${next.label(heir.id)}” no longer fits`;
  if (heir.parents.length)
    return {
      element: group(title, hint("It now follows from the model, so it is dropped.")),
      read: () => null,
    };
  const { fields, read } = priorFields(next, heir.id, kept, { required: false });
  return {
    element: group(
      title,
      hint("Give a new one, or empty these to use the model's."),
      h("div.pair", fields),
    ),
    read,
  };
}

function propositionsQuestion(next, heir, kept) {
  const { fields, read } = propositionFields(next, heir.id, kept);
  const how = hint("Give new ones, or choose Neither for all to use the model's.");
  return {
    element: group("The case's propositions no longer fit", how, h("div.pair", fields)),
    read,
  };
}

export class MoveQuestions {
  #nodes = new Map();
  #sources = new Map();
  #cleared = new Set();
  #misfits = new Set();
  // These follow from what each node becomes: by finding, threshold, prior or propositions.
  #restated = new Map();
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
    const others = [...next.nodes.keys()].filter((other) => other !== id);
    const namesakes = others.filter((other) => next.label(other) === outline.label(id));
    const same = next.nodes.has(id) ? [[id, `${next.label(id)} (the same thing)`]] : [];
    const nothing = details.findings.some(({ node }) => node === id)
      ? "retract its results"
      : "let it go";
    const options = [...same, [NOTHING, `Nothing: ${nothing}`], ...next.options(others)];
    const field = question(`What does “${outline.label(id)}” become?`, options, {
      value: namesakes.length === 1 ? namesakes[0] : "",
      hint:
        same.length > 0
          ? `In its place is now “${next.label(id)}”.`
          : namesakes.length > 0 && "It was removed, and one with its label was added.",
      onchange: () => this.#askWhatFollows(),
    });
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

  /** What to ask about something that names states of `node`, if any of them is not what it was. */
  #consider(asked, held, node, named, ask) {
    const { outline, next } = this;
    const heir = next.nodes.get(this.#heirOf(node));
    if (!heir) return;
    // The states of an exclusion are hypotheses, and one with another label may be someone else.
    const kept = named.filter(
      (state) =>
        heir.states.includes(state) && next.stateLabel(state) === outline.stateLabel(state),
    );
    const [earlier, fits] = [this.#restated.get(held), kept.length === named.length];
    const found = ask(heir, kept, fits && !this.#misfits.has(held));
    if (found) asked.set(held, earlier?.heir === heir ? earlier : { ...found, heir });
  }

  #askWhatFollows() {
    const [{ details, outline, next }, asked] = [this, new Map()];
    const only = (numbers, states) =>
      Object.fromEntries(states.map((each) => [each, numbers[each]]));
    for (const finding of details.findings) {
      const { node, state, likelihood } = finding;
      const what = `the result “${outline.label(node)}: ${resultText(outline, finding)}”`;
      this.#consider(
        asked,
        finding,
        node,
        state ? [state] : Object.keys(likelihood ?? {}),
        (heir, kept, fits) =>
          likelihood
            ? !(fits && kept.length === heir.states.length) &&
              likelihoodQuestion(next, heir, what, only(likelihood, kept))
            : !fits && stateQuestion(next, heir, what, "retract it"),
      );
    }
    for (const threshold of details.thresholds) {
      const { node, state, probability } = threshold;
      const what = `the threshold of ${exactPercent(probability)} for “${outline.claim(node, state)}”`;
      this.#consider(
        asked,
        threshold,
        node,
        [state],
        (heir, _, fits) => !fits && stateQuestion(next, heir, what, "remove it"),
      );
    }
    for (const [node, prior] of Object.entries(details.priors))
      this.#consider(asked, prior, node, Object.keys(prior), (heir, kept, fits) => {
        const isWhole = fits && kept.length === heir.states.length && !heir.parents.length;
        return !isWhole && priorQuestion(next, heir, only(prior, kept));
      });
    const { hypothesis, propositions } = details;
    this.#consider(asked, propositions, hypothesis, propositions.flat(), (heir, kept, fits) => {
      const sides = propositions.map((side) => [side].flat().filter((each) => kept.includes(each)));
      return !fits && propositionsQuestion(next, heir, sides);
    });
    this.#restated = asked;
    fill(
      this.#following,
      [...asked.values()].map((each) => each.element),
    );
  }

  /** What something of `node` becomes: `unasked` if there was no question, or null if it goes. */
  #fateOf(held, node, unasked) {
    if (this.#heirOf(node) === NOTHING) return null;
    return this.#restated.has(held) ? this.#restated.get(held).read() : unasked;
  }

  /** The service carries over by itself all that these leave out. */
  get instructions() {
    const { findings, thresholds, priors, propositions } = this.details;
    const fate = (held) => this.#fateOf(held, held.node, {});
    const isChanged = (held, node) => this.#restated.has(held) || this.#heirOf(node) === NOTHING;
    const renames = (fields) =>
      [...fields]
        .filter(([id, field]) => valueOf(field) !== id)
        .map(([id, field]) => [id, valueOf(field) === NOTHING ? null : valueOf(field)]);
    const lists = Object.entries({
      map: findings
        .filter((each) => this.#restated.has(each) && fate(each))
        .map((each) => ({ ...referenceTo(each), ...fate(each) })),
      retract: findings.filter((each) => !fate(each)).map(referenceTo),
      rename: Object.fromEntries(renames(this.#nodes)),
      rename_sources: Object.fromEntries(renames(this.#sources)),
    }).filter(([, each]) => Object.keys(each).length);
    const data = Object.fromEntries([
      ...lists,
      ...[...this.#cleared].map((field) => [field, null]),
    ]);

    if (thresholds.some((each) => isChanged(each, each.node)))
      data.thresholds = thresholds
        .filter(fate)
        .map((each) => ({ ...each, node: this.#heirOf(each.node), ...fate(each) }));
    if (Object.entries(priors).some(([node, prior]) => isChanged(prior, node))) {
      const carried = Object.entries(priors).map(([node, prior]) => [
        this.#heirOf(node),
        this.#fateOf(prior, node, prior),
      ]);
      data.priors = Object.fromEntries(carried.filter(([, prior]) => prior));
    }
    if (this.#restated.has(propositions))
      data.propositions = this.#restated.get(propositions).read();
    return data;
  }
}
