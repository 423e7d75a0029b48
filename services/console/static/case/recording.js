// The dialogs that write results to a case.

import { caller, may } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { facts } from "../lib/facts.js";
import { localStamp } from "../lib/format.js";
import { ask } from "../ui/dialogs.js";
import { input, numberInput, select } from "../ui/forms.js";
import { hint } from "../ui/layout.js";
import { Act } from "./act.js";

/** Whether choosing a result does anything: anyone may suppose one. */
export const mayChoose = (live) => Boolean(live.supposed) || may("report");

/** It takes the focus, so that a tablet's keyboard does not rise over the buttons. */
export const subject = (live, node) =>
  h("p.subject", { tabindex: -1, autofocus: "" }, live.outline.label(node));

export const referenceTo = ({ event, sender }) =>
  sender === caller.principal ? { event } : { event, sender };

const saying = ({ version, node, state, likelihood }) =>
  JSON.stringify([version, node, state, likelihood]);

/** An act on a finding is void once that finding has been corrected, restated or retracted. */
const actOn = (live, finding) =>
  new Act(live, (now) => !finding || now.findings.some((each) => saying(each) === saying(finding)));

export function resultText(outline, { state, likelihood }) {
  if (state) return outline.stateLabel(state);
  if (!likelihood) return "inconclusive (no usable result)";
  const weights = Object.entries(likelihood).map(
    ([name, weight]) => `${outline.stateLabel(name)} ${weight}`,
  );
  return `likelihood ${weights.join(" : ")}`;
}

/** Such a state is what the model weighs, so nothing else of that name is offered beside it. */
export const hasOwnInconclusive = (outline, node) =>
  outline.states(node).some((state) => state.toLowerCase() === "inconclusive");

/** The fields that go with any result, as `finding` has them. */
export const detailFields = (finding = {}) => [
  !finding.source && input("Exhibit (optional)", "exhibit", { value: finding.exhibit }),
  input("Note (optional)", "note", { value: finding.note }),
  h(
    "div.pair",
    input("Performed by (optional)", "performed_by", { value: finding.performed_by }),
    input("When (optional)", "occurred_at", {
      type: "datetime-local",
      value: finding.occurred_at && localStamp(finding.occurred_at),
    }),
  ),
];

/** The control has no seconds, so a time that was left alone is sent as it was. */
export function readDetails({ exhibit, note, performed_by, occurred_at: typed }, finding) {
  const isKept = finding?.occurred_at && typed === localStamp(finding.occurred_at);
  const occurred_at = isKept ? finding.occurred_at : typed && new Date(typed).toISOString();
  return { exhibit, note, performed_by, occurred_at };
}

/** With `replaces`, it keeps all of that finding that `result` and `details` do not give. */
export function findingEvent(node, result, details, replaces) {
  const { exhibit, note, performed_by, occurred_at } = details;
  const { source, run, keep_open } = replaces ?? {};
  const about = source
    ? { source, indicator: node }
    : { node, exhibit, run, keep_open: result.likelihood && keep_open };
  const data = { ...about, ...result, note, supersedes: replaces && referenceTo(replaces) };
  return { type: source ? "source.reported" : "finding.recorded", data, performed_by, occurred_at };
}

const resultOf = ({ state, likelihood }) =>
  state ? { state } : likelihood ? { likelihood } : { inconclusive: true };

function likelihoodFields({ outline }, node, given) {
  const field = (state, index) =>
    numberInput(`If it is really ${outline.stateLabel(state)}`, `weight-${index}`, {
      value: given?.[state],
    });
  const why = hint(
    "How likely what was seen would be under each state, on any scale. This is not the chance of each state.",
  );
  return h("div.stack", why, outline.states(node).map(field));
}

function readLikelihood(states, values) {
  const weights = states.map((state, index) => [state, values[`weight-${index}`]]);
  if (weights.some(([, weight]) => weight === undefined))
    throw new Error("Give a number for every state.");
  return { likelihood: Object.fromEntries(weights) };
}

/** With a `state`, one click confirms it. Otherwise each state has a button. `replaces` is a finding. */
export function recordResult(live, node, { state, replaces, asLikelihood } = {}) {
  const [{ outline }, act] = [live, actOn(live, replaces)];
  const verb = replaces ? "Correct to" : "Record";

  const send = (read) => (values) => {
    const result = read(values);
    const said = `${replaces ? "Corrected" : "Recorded"}: ${outline.label(node)}, ${resultText(outline, result)}.`;
    return act.send(findingEvent(node, result, readDetails(values, replaces), replaces), said);
  };
  const to = (each) => [`${verb} “${outline.stateLabel(each)}”`, send(() => ({ state: each }))];
  const isWeighed = asLikelihood || (!state && replaces?.likelihood);
  const isOpen = !state && !asLikelihood;
  const actions = [
    isWeighed && [
      `${verb} this likelihood`,
      send((values) => readLikelihood(outline.states(node), values)),
    ],
    state && to(state),
    ...(isOpen ? outline.states(node).filter((each) => each !== replaces?.state) : []).map(to),
    isOpen &&
      !replaces?.source &&
      !replaces?.inconclusive &&
      !hasOwnInconclusive(outline, node) && [
        `${verb} inconclusive`,
        send(() => ({ inconclusive: true })),
        "",
      ],
    isOpen &&
      replaces &&
      !isWeighed && ["Correct only the details", send(() => resultOf(replaces)), ""],
  ];

  const fields = [
    subject(live, node),
    replaces &&
      hint(`It was recorded as ${resultText(outline, replaces)}. That stays in the audit trail.`),
    isWeighed && likelihoodFields(live, node, replaces?.likelihood),
    detailFields(replaces),
  ];
  ask(replaces ? "Correct a result" : "Record a result", fields, actions.filter(Boolean));
}

/** A click on a result: supposed at once in what-if mode, and otherwise recorded once confirmed. */
export function chooseResult(live, node, state, replaces) {
  if (live.supposed) live.suppose(node, state);
  else recordResult(live, node, { state, replaces });
}

/** Records a finding again as it is, to say that it stands whatever became of the one before. */
export function confirmResult(live, finding) {
  const act = actOn(live, finding);
  const event = findingEvent(
    finding.node,
    { ...resultOf(finding), restore: true },
    finding,
    finding,
  );
  const send = () => act.send(event, `Confirmed: ${live.outline.label(finding.node)}.`);
  const effect = hint(`The result (${resultText(live.outline, finding)}) goes on counting.`);
  ask("Confirm a result", [subject(live, finding.node), effect], [["Confirm", send]]);
}

export function retract(live, finding) {
  const act = actOn(live, finding);
  const send = ({ reason }) =>
    act.send(
      { type: "finding.retracted", data: { ...referenceTo(finding), reason } },
      `Retracted: ${live.outline.label(finding.node)}.`,
    );
  const effect = hint(
    `The result (${resultText(live.outline, finding)}) stops counting. It stays in the audit trail.`,
  );
  ask(
    "Retract a result",
    [subject(live, finding.node), effect, input("Reason (optional)", "reason")],
    [["Retract", send, "danger"]],
  );
}

const STATUS_WORDS = {
  ordered: "Ordered: the result is awaited",
  done: "Done, with no usable result",
};

export function updateTest(live, test, suggested) {
  const act = new Act(live);
  const known = facts.TEST_STATUSES.includes(test.status);
  const options = facts.TEST_STATUSES.map((status) =>
    status in STATUS_WORDS ? [status, STATUS_WORDS[status]] : status,
  );
  async function send(values) {
    const changed = Object.entries(values).filter(
      ([field, value]) => value !== undefined && value !== test[field],
    );
    if (!changed.length) return "Nothing was changed.";
    const data = { test: test.id, ...Object.fromEntries(changed) };
    return act.send({ type: "test.updated", data }, `Updated: ${live.outline.label(test.id)}.`);
  }
  const fields = [
    subject(live, test.id),
    select("Status", "status", known ? options : [test.status, ...options], {
      value: suggested ?? test.status,
    }),
    numberInput("Cost", "cost", { value: test.cost, required: true }),
  ];
  ask("Update a test", fields, [["Save", send]]);
}
