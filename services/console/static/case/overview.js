// The first tab: where the case stands, what to test next, and why.

import { h } from "../lib/dom.js";
import { adviceCard } from "./advice.js";
import { findingsCard } from "./findings.js";
import { historyCard } from "./history.js";
import { rankingCard } from "./ranking.js";
import { standingCard } from "./standing.js";

export function overviewTab(live, signal) {
  const cards = [standingCard, adviceCard, findingsCard, historyCard, rankingCard].map((create) => create(live, signal));
  const [standing, advice, findings, history, ranking] = cards.map((each) => each.element);
  return {
    element: h("div.columns", standing, advice, h("div.stack", findings, history), ranking),
    update: () => cards.forEach((each) => each.update()),
  };
}
