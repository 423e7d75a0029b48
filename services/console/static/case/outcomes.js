// What each result of a test would do. Each is also the button that records or supposes it.

import { h } from "../lib/dom.js";
import { chance } from "../lib/format.js";
import { chooseResult, mayChoose } from "./recording.js";

const MOST_OUTCOMES = 8;

function direction(before, after) {
  if (Math.abs(after - before) <= 1e-9 * Math.max(before, after)) return ["=", "stays at"];
  return after > before ? ["▲", "rises to"] : ["▼", "falls to"];
}

function effect(focus, found, state) {
  const { posterior } = found[state];
  const [arrow, moves] = posterior
    ? direction(focus.posterior[focus.state], posterior[focus.state])
    : [];
  const chances = Object.fromEntries(
    Object.entries(found).map(([each, { probability }]) => [each, probability]),
  );
  return [
    posterior
      ? h(
          "strong",
          h("span.arrow", { "aria-hidden": "true" }, arrow),
          h("span.unseen", `${moves} `),
          chance(posterior, focus.state),
        )
      : h("strong", "conflict"),
    " ",
    h("small", `chance ${chance(chances, state)}`),
  ];
}

export function outcomes(live, focus, test, place) {
  const { outline } = live;
  const [states, found] = [outline.states(test), focus.outcomes?.get(test)];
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
      found ? effect(focus, found, state) : [h("strong", "…"), h("small", "working it out")],
    );
  const more =
    states.length > MOST_OUTCOMES &&
    h("small", `${states.length - MOST_OUTCOMES} more results are under Tests.`);
  return h("div.outcomes", states.slice(0, MOST_OUTCOMES).map(outcome), more);
}
