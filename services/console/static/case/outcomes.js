// What each result of a test would do. Each is also the button that records or supposes it.

import { h } from "../lib/dom.js";
import { chance } from "../lib/format.js";
import { chooseResult, mayChoose } from "./recording.js";
import { focusState } from "./standing.js";

const MOST_OUTCOMES = 8;

export const focusClaim = ({ outline, assessment }) => outline.claim(assessment.hypothesis, focusState(outline, assessment));

function direction(before, after) {
  if (Math.abs(after - before) <= 1e-9 * Math.max(before, after)) return ["=", "stays at"];
  return after > before ? ["▲", "rises to"] : ["▼", "falls to"];
}

export function outcomes(live, entry, place) {
  const { outline, assessment } = live;
  const focus = focusState(outline, assessment);
  const now = assessment.posteriors[assessment.hypothesis][focus];
  const chances = Object.fromEntries(Object.entries(entry.outcomes).map(([state, each]) => [state, each.probability]));
  const states = outline.states(entry.test);

  const outcome = (state) => {
    const { posterior } = entry.outcomes[state];
    const [arrow, moves] = posterior ? direction(now, posterior[focus]) : [];
    const onclick = () => chooseResult(live, entry.test, state);
    return h(
      mayChoose(live) ? "button.outcome" : "span.outcome",
      mayChoose(live) ? { type: "button", key: [place, entry.test, state].join(" "), onclick } : {},
      mayChoose(live) && h("span.unseen", `${live.supposed ? "Suppose" : "Record"} ${outline.label(entry.test)}: `),
      h("span.state", outline.stateLabel(state)),
      " ",
      posterior
        ? h("strong", h("span.arrow", { "aria-hidden": "true" }, arrow), h("span.unseen", `${moves} `), chance(posterior, focus))
        : h("strong", "conflict"),
      " ",
      h("small", `chance ${chance(chances, state)}`),
    );
  };
  const more = states.length > MOST_OUTCOMES && h("small", `${states.length - MOST_OUTCOMES} more results are under Tests.`);
  return h("div.outcomes", states.slice(0, MOST_OUTCOMES).map(outcome), more);
}
