// The best use of a budget, as a decision tree.

import { post } from "../lib/api.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { amount, chance, figure } from "../lib/format.js";
import { said } from "../lib/messages.js";
import { answer } from "../ui/answer.js";
import { numberInput, query, valuesOf } from "../ui/forms.js";
import { figures, fold, hint, terms } from "../ui/layout.js";
import { badge, empty, notice } from "../ui/notices.js";

const OPEN_LEVELS = 2;

function step(outline, tree, level, condition) {
  const heading = [
    condition,
    tree.ordered ? badge("Wait for", "info") : "Test ",
    h("strong", outline.label(tree.test)),
    !tree.ordered && [" ", h("span.cost", `cost ${amount(tree.cost)}`)],
  ];
  const states = outline
    .states(tree.test)
    .filter((state) => (tree.probabilities?.[state] ?? 1) > 0);
  if (level > 0 && states.every((state) => !tree.outcomes[state]))
    return h("p.leaf", heading, h("span.muted", ", then stop"));
  const branch = (state) => {
    const when = h(
      "span.condition",
      `If ${outline.stateLabel(state)} `,
      tree.probabilities && h("small", `chance ${chance(tree.probabilities, state)}`),
    );
    const next = tree.outcomes[state];
    return h(
      "li",
      next ? step(outline, next, level + 1, when) : h("p.leaf", when, h("span.muted", "Stop")),
    );
  };
  return fold(heading, () => h("ul", states.map(branch)), level < OPEN_LEVELS);
}

/** The case's limits, and any that this plan was allowed to go beyond. */
function limitsOf({ budget, deadline }, plan, asked) {
  const { spent } = plan;
  const left = budget === null ? null : Math.max(0, budget - spent);
  const beyond = [
    left !== null &&
      plan.budget > left * (1 + 1e-9) &&
      `spend ${amount(plan.budget)}, but the case has ${amount(left)} left`,
    deadline !== null &&
      asked.deadline > deadline &&
      `take ${amount(asked.deadline)}, but the case's deadline is ${amount(deadline)}`,
  ].filter(Boolean);
  return [
    terms([
      ["The case's budget", budget === null ? "None" : amount(budget)],
      ["Spent", amount(spent)],
      left !== null && ["Left", amount(left)],
    ]),
    beyond.length > 0 &&
      notice(
        "warning",
        "This plan goes beyond the case's limits",
        beyond.map((text) => h("p", `It may ${text}.`)),
      ),
  ];
}

function drawPlan({ outline, details }, plan, asked) {
  const limits = limitsOf(details, plan, asked);
  if (!plan.tree)
    return figures(
      "The plan",
      limits,
      empty("No test is worth doing within these limits", said(plan.advice)),
    );
  const about = (plan.hypotheses ?? [plan.hypothesis]).map((id) => `“${outline.label(id)}”`);
  return figures(
    "The plan",
    limits,
    terms([
      ["Expected information gain", figure(plan.expected_gain)],
      ["Expected cost", figure(plan.expected_cost)],
      ["Plan", plan.optimal ? "The best possible" : "The best found"],
    ]),
    hint(
      `For ${about.join(", ")}.`,
      plan.budget !== null && ` No path costs more than ${amount(plan.budget)}.`,
      plan.truncated && " Its unlikeliest paths are cut short.",
    ),
    h("div.tree", step(outline, plan.tree, 0)),
  );
}

export function planTab(live, signal) {
  const { element, show } = answer(signal, "Searching for the best plan…");
  const [chooser, limitsDiffer] = [h("section.card"), changeDetector()];
  let asked;

  function startFromTheCase() {
    const { budget, deadline } = live.details;
    // With no limit at all, the plan would be every test, and slow to find.
    const forThree = live.assessment.ranking
      .slice(0, 3)
      .reduce((sum, entry) => sum + (entry.full_cost ?? entry.cost), 0);
    const start =
      budget === null
        ? { value: Number(forThree.toPrecision(12)), required: true }
        : { placeholder: "What is left" };
    const fields = [
      numberInput("Budget for this plan", "budget", start),
      numberInput("Deadline", "deadline", { placeholder: deadline ?? "None" }),
    ];
    const form = query(fields, "Plan", (values) => {
      asked = values;
      update();
    });
    asked = valuesOf(form);
    fill(chooser, form);
  }

  function update() {
    if (limitsDiffer(live.details.budget, live.details.deadline)) startFromTheCase();
    const [body, { outline, details }] = [{ ...live.question, ...asked }, live];
    show(
      JSON.stringify(body),
      (options) => post(`${live.address}/plan`, body, options),
      (plan) => drawPlan({ outline, details }, plan, body),
    );
  }

  return { element: h("div.stack", chooser, element), update };
}
