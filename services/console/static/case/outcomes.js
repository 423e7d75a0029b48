// What each result of a test would do. Each is also the button that records or supposes it.

import { h } from "../lib/dom.js";
import { chance } from "../lib/format.js";
import { chooseResult, mayChoose } from "./recording.js";

const MOST_OUTCOMES = 8;

function direction(before, after) {
  if (Math.abs(after - before) <= 1e-9 * Math.max(before, after)) return ["=", "stays at"];
  return after > before ? ["▲", "rises to"] : ["▼", "falls to"];
}

/** Of one hypothesis, the state says who; of an exclusion, its member does. */
function whoever({ outline, assessment }, { node, state }) {
  const isEnough = !assessment.hypotheses || outline.hypotheses.includes(state);
  return isEnough ? outline.stateLabel(state) : outline.claim(node, state);
}

function effect(live, focus, found, result) {
  const { before, after, state, chances } = found;
  const [arrow, moves] = after ? direction(before[state], after[state]) : [];
  const who = after && !focus.claim && whoever(live, found);
  return [
    who && [h("span.whom", { title: who }, who), " "],
    after
      ? h(
          "strong",
          h("span.arrow", { "aria-hidden": "true" }, arrow),
          h("span.unseen", `${moves} `),
          chance(after, state),
        )
      : h("strong", "conflict"),
    " ",
    h("small", `chance ${chance(chances, result)}`),
  ];
}

export function outcomes(live, focus, entry, place) {
  const [{ outline }, { test }] = [live, entry];
  const [states, effectOf] = [outline.states(test), focus.effectsOf(entry)];
  const outcome = (state) =>
    h(
      mayChoose(live) ? "button.outcome" : "span.outcome",
      mayChoose(live)
        ? {
            type: "button",
            key: [place, test, state].join(" "),
            onclick: () => chooseResult(live, test, state),
          }
        : {},
      mayChoose(live) &&
        h("span.unseen", `${live.supposed ? "Suppose" : "Record"} ${outline.label(test)}: `),
      h("span.state", outline.stateLabel(state)),
      " ",
      effectOf
        ? effect(live, focus, effectOf(state), state)
        : [h("strong", "…"), h("small", "working it out")],
    );
  const more =
    states.length > MOST_OUTCOMES &&
    h("small", `${states.length - MOST_OUTCOMES} more results are under Tests.`);
  return h("div.outcomes", states.slice(0, MOST_OUTCOMES).map(outcome), more);
}

export const whose = (focus) => (focus.claim ? `“${focus.label}”` : "whoever it moves most");
