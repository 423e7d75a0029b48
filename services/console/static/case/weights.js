// The likelihood ratio, and each finding's part in it.

import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { figure } from "../lib/format.js";
import { answer } from "../ui/answer.js";
import { filters, select } from "../ui/forms.js";
import { bar, figures, hint, table } from "../ui/layout.js";
import { empty, notice } from "../ui/notices.js";
import { paged } from "../ui/pager.js";
import { largest } from "./ranking.js";
import { resultText } from "./recording.js";

const ROUNDING = 1e-9;

function weightText(outline, { log10_ratio_change: change, excludes }, propositions) {
  if (excludes) return "Rules a proposition out";
  if (change === null) return "None: another finding is decisive";
  if (Math.abs(change) < ROUNDING) return "No weight";
  const size = Math.abs(change);
  return `× ${size < 9 ? figure(10 ** size) : `10^${Math.floor(size)}`} towards ${outline.stateLabel(propositions[change > 0 ? 0 : 1])}`;
}

function weightsTable(outline, { weights, likelihood_ratio: { propositions } }) {
  const most = largest(weights.map((each) => each.log10_ratio_change)) || 1;
  const [first, second] = propositions.map(outline.stateLabel);
  const finding = ({ node, result, source }) => [
    `${outline.label(node)}: `,
    h(
      "strong",
      source
        ? "a report"
        : resultText(
            outline,
            typeof result === "string" ? { state: result } : { likelihood: result },
          ),
    ),
    source && h("small", `source: ${outline.sourceLabel(source)}`),
  ];
  const swing = ({ log10_ratio_change: change }) =>
    h("span.swing", bar(Math.abs(change) / most / 2, 0.5 + Math.min(change, 0) / most / 2));
  const points = ({ posterior_change: { [propositions[0]]: change } }) =>
    Math.abs(change) < 1e-15 ? "none" : `${change > 0 ? "+" : ""}${figure(change * 100)} points`;
  const columns = [
    ["Finding", finding],
    [h("span.spread", h("span", `◀ ${second}`), h("span", `${first} ▶`)), swing, "third"],
    ["Weight", (each) => weightText(outline, each, propositions)],
    [`Effect on “${first}”`, points, "number"],
  ];
  return paged(weights, {
    what: "findings",
    size: 20,
    text: (each) => outline.label(each.node),
    draw: (page) => table("Weights", columns, page),
  });
}

function explanation(outline, found) {
  if (!found.weights.length) {
    return figures(
      "Each finding's weight",
      empty(
        "No finding bears on this hypothesis yet",
        "Record a result, or suppose one in what-if mode.",
      ),
    );
  }
  const misfit = `Their conflict score is ${figure(found.conflict_score)}; above 0, they are likelier apart than together. Check them, and the model.`;
  return [
    figures(
      "The findings together",
      h("p.subject", outline.relabel(found.likelihood_ratio.text)),
      hint(
        "This likelihood ratio is about the findings. It is not the probability of the hypothesis.",
      ),
      found.conflict_score > ROUNDING &&
        notice("warning", "The findings pull against each other", h("p", misfit)),
    ),
    figures(
      "Each finding's weight",
      hint("What each changes, against leaving it alone out."),
      weightsTable(outline, found),
    ),
  ];
}

export function weightsTab(live, signal) {
  const { outline } = live;
  const { element, show } = answer(signal, "Weighing the findings…");
  let hypothesis;

  function update() {
    const body = { ...live.question, hypothesis, entries: 0 };
    show(
      JSON.stringify(body),
      (options) => post(`${live.address}/explanation`, body, options),
      (found) => explanation(outline, found),
    );
  }

  const choice = select("Hypothesis", "hypothesis", outline.options(outline.hypotheses), {
    value: live.details.hypothesis,
  });
  const chooser = filters("Weights", choice, (values) => {
    hypothesis = values.hypothesis;
    update();
  });
  return {
    element: h("div.stack", outline.hypotheses.length > 1 && h("section.card", chooser), element),
    update,
  };
}
