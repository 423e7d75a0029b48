// The first tab: where the case stands, what to test next, and why.

import { h } from "../lib/dom.js";
import { adviceCard } from "./advice.js";
import { findingsCard } from "./findings.js";
import { Focus } from "./focus.js";
import { historyCard } from "./history.js";
import { rankingCard } from "./ranking.js";
import { standingCard } from "./standing.js";

export function overviewTab(live, signal) {
  const focus = new Focus(live, signal, update);
  const cards = [
    standingCard(live),
    adviceCard(live, focus),
    findingsCard(live),
    historyCard(live, signal),
    rankingCard(live, focus),
  ];
  const [standing, advice, findings, history, ranking] = cards.map((each) => each.element);

  function update() {
    for (const part of [focus, ...cards]) part.update();
  }

  return {
    element: h("div.columns", standing, advice, h("div.stack", findings, history), ranking),
    update,
  };
}
