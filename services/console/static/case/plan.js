// The best use of a budget, as a decision tree.

import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { chance, figure } from "../lib/format.js";
import { answer } from "../ui/answer.js";
import { numberInput, query, valuesOf } from "../ui/forms.js";
import { figures, fold, hint, terms } from "../ui/layout.js";
import { badge, empty } from "../ui/notices.js";

const OPEN_LEVELS = 2;

function step(outline, tree, level, condition) {
  const said = [
    condition,
    tree.ordered ? badge("Wait for", "info") : "Test ",
    h("strong", outline.label(tree.test)),
  ];
  const states = outline.states(tree.test).filter((state) => tree.probabilities[state] > 0);
  if (level > 0 && states.every((state) => !tree.outcomes[state]))
    return h("p.leaf", said, h("span.muted", ", then stop"));
  const branch = (state) => {
    const when = h(
      "span.condition",
      `If ${outline.stateLabel(state)} `,
      h("small", `chance ${chance(tree.probabilities, state)}`),
    );
    const next = tree.outcomes[state];
    return h(
      "li",
      next ? step(outline, next, level + 1, when) : h("p.leaf", when, h("span.muted", "Stop")),
    );
  };
  return fold(said, () => h("ul", states.map(branch)), level < OPEN_LEVELS);
}

function drawPlan(outline, plan) {
  if (!plan.tree)
    return figures(
      "The plan",
      empty("No test is worth doing within these limits", outline.relabel(plan.advice.reason)),
    );
  const about = (plan.hypotheses ?? [plan.hypothesis]).map((id) => `“${outline.label(id)}”`);
  return figures(
    "The plan",
    terms([
      ["Expected information gain", figure(plan.expected_gain)],
      ["Expected cost", figure(plan.expected_cost)],
      ["Plan", plan.optimal ? "The best possible" : "The best found"],
    ]),
    hint(
      `For ${about.join(", ")}. Every path keeps within the limits.`,
      plan.truncated && " Its unlikeliest paths are cut short.",
    ),
    h("div.tree", step(outline, plan.tree, 0)),
  );
}

export function planTab(live, signal) {
  const { element, show } = answer(signal, "Searching for the best plan…");
  const hasBudget = live.details.budget !== null;
  // With no limit at all, the plan would be every test, and slow to find.
  const forThree = live.assessment.ranking
    .slice(0, 3)
    .reduce((sum, entry) => sum + (entry.full_cost ?? entry.cost), 0);
  const fields = [
    numberInput(
      "Budget",
      "budget",
      hasBudget
        ? { placeholder: "What is left" }
        : { value: Number(forThree.toPrecision(12)), required: true },
    ),
    numberInput("Deadline", "deadline", { placeholder: live.details.deadline ?? "None" }),
  ];
  const form = query(fields, "Plan", (values) => {
    limits = values;
    update();
  });
  let limits = valuesOf(form);

  function update() {
    const body = { ...live.question, ...limits };
    show(
      JSON.stringify(body),
      (options) => post(`${live.address}/plan`, body, options),
      (plan) => drawPlan(live.outline, plan),
    );
  }

  return { element: h("div.stack", h("section.card", form), element), update };
}
