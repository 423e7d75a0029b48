// The dialogs that write results to a case. Each keeps one event id, so sending twice stores once.

import { caller, may } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { newEventId } from "../lib/events.js";
import { facts } from "../lib/facts.js";
import { ask } from "../ui/dialogs.js";
import { input, numberInput, select } from "../ui/forms.js";
import { hint } from "../ui/layout.js";

/** Whether choosing a result does anything: anyone may suppose one. */
export const mayChoose = (live) => Boolean(live.supposed) || may("report");

/** It takes the focus, so that a tablet's keyboard does not rise over the buttons. */
export const subject = (live, node) =>
  h("p.subject", { tabindex: -1, autofocus: "" }, live.outline.label(node));

const referenceTo = ({ event, sender }) =>
  sender === caller.principal ? { event } : { event, sender };

export function resultText(outline, { state, likelihood, inconclusive }) {
  if (inconclusive) return "inconclusive";
  if (state !== undefined) return outline.stateLabel(state);
  return `likelihood ${Object.entries(likelihood)
    .map(([name, weight]) => `${name} ${weight}`)
    .join(" : ")}`;
}

function likelihoodFields(live, node, given) {
  const field = (state, index) =>
    numberInput(`If it is really ${state}`, `weight-${index}`, { value: given?.[state] });
  const why = hint(
    "How likely what was seen would be under each state, on any scale. This is not the chance of each state.",
  );
  return h("div.stack", why, live.outline.states(node).map(field));
}

function readLikelihood(states, values) {
  const weights = states.map((state, index) => [state, values[`weight-${index}`]]);
  if (weights.some(([, weight]) => weight === undefined))
    throw new Error("Give a number for every state.");
  return Object.fromEntries(weights);
}

/** With a `state`, one click confirms it. Otherwise each state has a button. `replaces` is a finding. */
export function recordResult(live, node, { state, replaces, asLikelihood } = {}) {
  const { outline } = live;
  const id = newEventId();
  const verb = replaces ? "Correct to" : "Record";

  const send = (result) => async (values) => {
    const { exhibit, note, performed_by } = values;
    const supersedes = replaces && referenceTo(replaces);
    const found = result(values);
    const event = replaces?.source
      ? {
          type: "source.reported",
          data: { source: replaces.source, indicator: node, ...found, note, supersedes },
        }
      : {
          type: "finding.recorded",
          data: { node, ...found, exhibit, note, run: replaces?.run, supersedes },
        };
    const said = `${replaces ? "Corrected" : "Recorded"}: ${outline.label(node)}, ${resultText(outline, found)}.`;
    return live.send({ id, performed_by, ...event }, said);
  };

  const states =
    state === undefined ? outline.states(node).filter((each) => each !== replaces?.state) : [state];
  const actions = states.map((each) => [
    `${verb} “${outline.stateLabel(each)}”`,
    send(() => ({ state: each })),
  ]);
  if (state === undefined && replaces?.state !== undefined)
    actions.push(["Correct only the details", send(() => ({ state: replaces.state })), ""]);
  const weighed = (values) => ({
    likelihood: readLikelihood(outline.states(node), values),
    keep_open: replaces?.keep_open,
  });
  const isWeighed = asLikelihood || (state === undefined && replaces?.likelihood);
  if (isWeighed)
    actions.splice(0, asLikelihood ? Infinity : 0, [`${verb} this likelihood`, send(weighed)]);

  const fields = [
    subject(live, node),
    replaces &&
      hint(`It now stands as ${resultText(outline, replaces)}. That stays in the audit trail.`),
    isWeighed && likelihoodFields(live, node, replaces?.likelihood),
    !replaces?.source && input("Exhibit (optional)", "exhibit", { value: replaces?.exhibit }),
    input("Note (optional)", "note", { value: replaces?.note }),
    input("Performed by (optional)", "performed_by"),
  ];
  ask(replaces ? "Correct a result" : "Record a result", fields, actions);
}

/** A click on a result: supposed at once in what-if mode, and otherwise recorded once confirmed. */
export function chooseResult(live, node, state, replaces) {
  if (live.supposed) live.suppose(node, state);
  else recordResult(live, node, { state, replaces });
}

/** Records a finding again as it is, to say that it stands whatever became of the one before. */
export function confirmResult(live, finding) {
  const id = newEventId();
  const { node, source, state, likelihood, exhibit, note, run, keep_open } = finding;
  const shared = { state, note, supersedes: referenceTo(finding), restore: true };
  const event = source
    ? { type: "source.reported", data: { source, indicator: node, ...shared } }
    : { type: "finding.recorded", data: { node, likelihood, exhibit, run, keep_open, ...shared } };
  const send = () => live.send({ id, ...event }, `Confirmed: ${live.outline.label(node)}.`);
  const effect = hint(`The result (${resultText(live.outline, finding)}) goes on counting.`);
  ask("Confirm a result", [subject(live, node), effect], [["Confirm", send]]);
}

export function retract(live, finding) {
  const id = newEventId();
  async function send({ reason }) {
    const event = { id, type: "finding.retracted", data: { ...referenceTo(finding), reason } };
    return live.send(event, `Retracted: ${live.outline.label(finding.node)}.`);
  }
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
  const id = newEventId();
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
    return live.send({ id, type: "test.updated", data }, `Updated: ${live.outline.label(test.id)}.`);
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
