// The three ways to rank tests, side by side, under the tornado chart.

import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { facts } from "../lib/facts.js";
import { amount, words } from "../lib/format.js";
import { answer } from "../ui/answer.js";
import { figures, hint, table } from "../ui/layout.js";
import { badge, empty } from "../ui/notices.js";
import { paged } from "../ui/pager.js";
import { largest, scoreBar } from "./ranking.js";
import { tornadoCard } from "./tornado.js";

const MEANINGS = {
  "information-gain": "How much uncertainty the test is expected to remove.",
  tornado: "The gap between its positive and its negative result.",
  "missing-item": "What its negative result would cost if all the others were positive.",
};

function comparison({ outline, details }, assessments) {
  const rankings = assessments.map(({ ranking }) => ranking ?? []);
  if (!rankings[0].length)
    return empty("There is nothing to rank", "To reopen a test, see the Tests tab.");
  const column = (method, index) => {
    const most = largest(rankings[index].map((entry) => entry.score));
    const heading = [
      words(method),
      " ",
      method === details.method && badge("This case's"),
      h("small", MEANINGS[method]),
    ];
    const cell = (place) => {
      const entry = rankings[index][place];
      return [
        entry.score !== null && outline.label(entry.test),
        scoreBar(entry.score, most, entry),
      ];
    };
    return [heading, cell, "third"];
  };
  const columns = [
    ["Place", (place) => amount(place + 1), "tight counter"],
    ...facts.METHODS.map(column),
  ];
  const firsts = new Set(
    rankings.filter(([first]) => first.score !== null).map(([first]) => first.test),
  );
  return [
    hint(
      firsts.size === 1
        ? "Every method that gives a score puts the same test first."
        : "The methods disagree on which test comes first.",
    ),
    paged([...rankings[0].keys()], {
      what: "places",
      size: 10,
      draw: (places) => table("The three methods", columns, places),
    }),
  ];
}

export function methodsTab(live, signal) {
  const tornado = tornadoCard(live, signal);
  const { element, show } = answer(signal, "Ranking by each method…");
  const ask = (options) =>
    Promise.all(
      facts.METHODS.map((method) =>
        post(`${live.address}/what-if`, { ...live.question, method, per_cost: false }, options),
      ),
    );
  return {
    element: h("div.stack", tornado.element, element),
    update() {
      tornado.update();
      show(live.questionKey, ask, (found) => figures("The three methods", comparison(live, found)));
    },
  };
}
