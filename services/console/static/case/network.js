// The model's graph, with what the case now believes of each node.

import { post } from "../lib/api.js";
import { answer } from "../ui/answer.js";
import { graphView } from "../ui/graph.js";
import { figures, hint } from "../ui/layout.js";
import { findingsOnScreen } from "./findings.js";

function roles(live) {
  const { details, outline } = live;
  const found = new Map(
    findingsOnScreen(live)
      .filter((finding) => finding.state !== null)
      .map((finding) => [finding.node, finding]),
  );
  const tests = new Map(details.tests.map((test) => [test.id, test.status]));
  return (id) => {
    if (found.has(id)) return ["found", found.get(id).isSupposed ? "? Supposed" : "✓ Finding"];
    if (details.hypotheses.includes(id) || outline.hypotheses.includes(id))
      return ["hypothesis", "Hypothesis"];
    return tests.has(id) ? ["test", `Test, ${tests.get(id)}`] : ["", "Not observed"];
  };
}

export function networkTab(live, signal) {
  const { outline } = live;
  const graph = graphView(live.details.hypothesis);
  const { element, show } = answer(signal, "Working out every node's probabilities…");

  function draw({ beliefs }) {
    graph.show({ outline, beliefs, role: roles(live) });
    const forecasts = outline.isFramework && " An indicator shows its forecast.";
    const text = beliefs
      ? [
          "Each node's probabilities, given the findings. Arrows run from cause to effect.",
          forecasts,
        ]
      : "The findings conflict, so there are no probabilities.";
    return figures("The network", hint(text), graph.element);
  }

  return {
    element,
    update: () =>
      show(
        live.questionKey,
        (options) => post(`${live.address}/beliefs`, live.question, options),
        draw,
      ),
  };
}
