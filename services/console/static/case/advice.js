// What to do next, and why.

import { may } from "../lib/caller.js";
import { button, fill, h } from "../lib/dom.js";
import { amount, words } from "../lib/format.js";
import { said } from "../lib/messages.js";
import { figures, hint } from "../ui/layout.js";
import { ACTIONS } from "./advice-words.js";
import { outcomes, whose } from "./outcomes.js";
import { mayChoose, updateTest } from "./recording.js";
import { testList } from "./tests.js";

function advisedTest(live, focus, entry) {
  const test = live.details.tests.find(({ id }) => id === entry.test);
  const choose =
    mayChoose(live) && (live.supposed ? " Choose one to suppose it." : " Choose one to record it.");
  const order = () => updateTest(live, test, "ordered");
  return [
    hint(`What each result would make of ${whose(focus)}, and the chance of that result.`, choose),
    h(
      "div.spread",
      outcomes(live, focus, entry, "advice"),
      h(
        "div.actions",
        h(
          "span.cost",
          `Cost ${amount(entry.full_cost ?? entry.cost)}`,
          test?.turnaround > 0 && ` · takes ${amount(test.turnaround)}`,
        ),
        test &&
          may("report") &&
          !live.supposed &&
          button("Mark as ordered", order, { key: "order" }),
      ),
    ),
  ];
}

export function adviceCard(live, focus) {
  const body = h("div.stack");
  const element = figures("What to do next", body);
  element.classList.add("advice");

  function update() {
    const { assessment, outline, details } = live;
    const advice = assessment?.advice;
    if (!advice) return fill(body, hint("Advice comes with the assessment."));
    const entry = assessment.ranking?.find(({ test }) => test === advice.test);
    const action = ACTIONS[advice.action] ?? words(advice.action);
    const awaited = details.tests.filter((test) => test.status === "ordered").slice(0, 5);
    fill(
      body,
      h("p.verdict", advice.test ? [h("span", "Test: "), outline.label(advice.test)] : action),
      h("p.reason", said(advice)),
      entry && advisedTest(live, focus, entry),
      awaited.length > 0 && h("div", h("h3", "On order"), testList(live, awaited)),
    );
  }

  return { element, update };
}
