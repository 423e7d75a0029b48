// What a case starts from, stops at and compares: its priors, thresholds and propositions.

import { may } from "../lib/caller.js";
import { button, fill, h } from "../lib/dom.js";
import { exactPercent, some } from "../lib/format.js";
import { ask } from "../ui/dialogs.js";
import { numberInput, select } from "../ui/forms.js";
import { cardWith, hint, item, terms } from "../ui/layout.js";
import { badge, empty } from "../ui/notices.js";
import { paged } from "../ui/pager.js";
import { subject } from "./recording.js";
import { saver } from "./settings.js";
import { inWords } from "./weights.js";

const toPercent = (probability) => Number((probability * 100).toPrecision(12));
const fromPercent = (typed) => Number((typed / 100).toPrecision(14));
const percentInput = (label, name, value, more) =>
  numberInput(`${label}, in %`, name, { value, max: 100, required: true, ...more });

/** The `fields` for a node's prior, and how to `read` it. If they are all empty, there is none. */
export function priorFields(outline, node, now, more) {
  const { states, positive } = outline.nodes.get(node);
  const asked = states.length === 2 ? [positive ?? states[0]] : states;
  const fields = asked.map((state) => {
    const value = now?.[state] === undefined ? null : toPercent(now[state]);
    return percentInput(`Chance of “${outline.stateLabel(state)}”`, "", value, more);
  });
  function read() {
    const typed = fields.map((field) => field.querySelector("input").valueAsNumber);
    if (typed.every(Number.isNaN)) return null;
    if (typed.some(Number.isNaN)) throw new Error("Give a chance for every state.");
    const total = typed.reduce((sum, each) => sum + each);
    if (asked.length > 1 && Math.abs(total - 100) > 0.1)
      throw new Error(`These come to ${Number(total.toPrecision(10))}%. They must come to 100%.`);
    const chanceOf = (state) => fromPercent(typed[asked.indexOf(state)] ?? 100 - total);
    return Object.fromEntries(states.map((state) => [state, chanceOf(state)]));
  }
  return { fields, read };
}

function setPrior(live, node) {
  const [{ outline, details, stored }, save] = [live, saver(live)];
  const others = Object.entries(details.priors).filter(([other]) => other !== node);
  const own = Object.hasOwn(details.priors, node) && details.priors[node];
  const prior = priorFields(outline, node, own || (stored?.hypothesis === node && stored.prior));
  const set = () =>
    save({ priors: Object.fromEntries([...others, [node, prior.read()]]) }, "The prior is set.");
  const clear = () =>
    save({ priors: Object.fromEntries(others) }, "The model's prior applies again.");
  const fields = [
    subject(live, node),
    hint("How likely it was before any of this case's findings. No finding can undo a prior of 0."),
    prior.fields,
  ];
  ask(
    "Set a prior",
    fields,
    [["Save", set], own && ["Use the model's", clear, ""]].filter(Boolean),
  );
}

function priorsCard(live, change) {
  const { outline, details } = live;
  const weighed = outline.isFramework ? outline.hypotheses : details.hypotheses;
  const roots = weighed.filter((id) => !outline.nodes.get(id).parents.length);
  const row = (id) => {
    const own = Object.hasOwn(details.priors, id) && Object.entries(details.priors[id]);
    const shown =
      own && own.map(([state, each]) => `${outline.stateLabel(state)} ${toPercent(each)}%`);
    return item(
      [
        outline.label(id),
        h("small", own ? [badge("This case's", "info"), " ", some(shown)] : "The model's"),
      ],
      change("Set", `Set the prior of ${outline.label(id)}`, () => setPrior(live, id)),
    );
  };
  return cardWith(
    "Priors",
    null,
    paged([...new Set([...roots, ...Object.keys(details.priors)])], {
      what: "priors",
      size: 10,
      text: outline.label,
      draw: (ids) => h("ul.rows", ids.map(row)),
      none: empty(
        "There is no prior to set",
        "The hypothesis follows from other parts of the model.",
      ),
    }),
  );
}

function addThreshold(live) {
  const [{ outline, details }, save] = [live, saver(live)];
  const nodes = outline.isFramework ? outline.hypotheses : details.hypotheses;
  const claims = nodes.flatMap((node) => outline.states(node).map((state) => ({ node, state })));
  const options = claims.map(({ node, state }, index) => [index, outline.claim(node, state)]);
  function add({ claim, probability }) {
    if (!probability) throw new Error("A threshold must be above 0%.");
    const added = { ...claims[claim], probability: fromPercent(probability) };
    const isIt = (each) => Object.keys(added).every((field) => each[field] === added[field]);
    if (details.thresholds.some(isIt)) throw new Error("The case already has this threshold.");
    const thresholds = [...details.thresholds, added];
    return save({ thresholds }, "The threshold is added.");
  }
  const fields = [select("For", "claim", options), percentInput("Reached at", "probability")];
  ask("Add a threshold", fields, [["Add", add]]);
}

function thresholdsCard(live, change) {
  const { outline, details } = live;
  const row = (threshold) => {
    const text = `${exactPercent(threshold.probability)} for “${outline.claim(threshold.node, threshold.state)}”`;
    function remove() {
      const [save, thresholds] = [
        saver(live),
        details.thresholds.filter((each) => each !== threshold),
      ];
      const send = () => save({ thresholds }, "The threshold is removed.");
      ask("Remove the threshold?", h("p", text), [["Remove", send, "danger"]]);
    }
    return item(text, change("Remove", `Remove the threshold of ${text}`, remove));
  };
  return cardWith(
    "Thresholds",
    change("Add a threshold", null, () => addThreshold(live)),
    hint(
      "The advice is to stop once the case is past one for good, and to drop it if it can reach none.",
    ),
    details.thresholds.length
      ? h("ul.rows", details.thresholds.map(row))
      : empty("There are no thresholds"),
  );
}

/** The `fields` that put each state on a side, and how to `read` them. With no side, none. */
export function propositionFields(outline, node, now) {
  const states = outline.states(node);
  const sides = [
    ["0", "First proposition"],
    ["1", "Second proposition"],
    ["", "Neither"],
  ];
  const sideOf = (state) => sides.at(now.findIndex((each) => [each].flat().includes(state)))[0];
  const fields = states.map((state) =>
    select(outline.stateLabel(state), "", sides, { value: sideOf(state) }),
  );
  function read() {
    const chosen = fields.map((field) => field.querySelector("select").value);
    const propositions = ["0", "1"].map((side) => states.filter((_, at) => chosen[at] === side));
    if (!chosen.some(Boolean)) return null;
    if (propositions.some((each) => !each.length))
      throw new Error("Each proposition needs at least one state.");
    return propositions;
  }
  return { fields, read };
}

function setPropositions(live) {
  const [{ outline, details }, save] = [live, saver(live)];
  const { fields, read } = propositionFields(outline, details.hypothesis, details.propositions);
  const set = (propositions) =>
    save(
      { propositions },
      propositions ? "The propositions are set." : "The model's propositions apply again.",
    );
  const why = hint(
    "Choose them before the results are in. The audit trail shows when they were set.",
  );
  ask(
    "Set the propositions",
    [subject(live, details.hypothesis), why, fields],
    [
      ["Save", () => set(read())],
      ["Use the model's", () => set(null), ""],
    ],
  );
}

function propositionsCard(live, change) {
  const { outline, details } = live;
  const [first, second] = details.propositions.map((each) => inWords(outline, each));
  return cardWith(
    "Propositions",
    change("Change", "Change the propositions", () => setPropositions(live)),
    hint(
      `The two accounts of “${outline.label(details.hypothesis)}” that the likelihood ratio compares.`,
    ),
    terms([
      ["First proposition", first],
      ["Second proposition", second],
    ]),
  );
}

export function assumptionsTab(live) {
  const element = h("div.columns.even");
  const change = (text, label, onclick) =>
    may("manage_cases") &&
    !live.supposed &&
    button(text, onclick, { class: "small", key: label ?? text, "aria-label": label });
  const update = () =>
    fill(
      element,
      priorsCard(live, change),
      h("div.stack.cards", thresholdsCard(live, change), propositionsCard(live, change)),
    );
  return { element, update };
}
