// Where the case stands: the posteriors.

import { fill, h } from "../lib/dom.js";
import { chance, count, exactPercent } from "../lib/format.js";
import { notesOf } from "../lib/messages.js";
import { bar, figures, hint } from "../ui/layout.js";
import { badge } from "../ui/notices.js";
import { pager } from "../ui/pager.js";
import { whyNoFigures } from "./banners.js";

/** What competes in this case: a framework's hypotheses, likeliest first, or a network's states. */
export function contenders(outline, { hypothesis, posteriors }) {
  const pairs = outline.isFramework
    ? outline.claims
    : outline.states(hypothesis).map((state) => [hypothesis, state]);
  const all = pairs.map(([node, state]) => {
    const label = outline.isFramework ? outline.claim(node, state) : state;
    return { node, state, label, probability: posteriors[node][state] };
  });
  return outline.isFramework || all.length > 5
    ? all.sort((one, other) => other.probability - one.probability)
    : all;
}

function row(live, { node, state, label, probability, leads }) {
  const { assessment, stored } = live;
  const recorded = assessment !== stored && stored?.posteriors?.[node];
  const before = recorded
    ? `recorded: ${chance(recorded, state)}`
    : node === assessment.hypothesis && `prior ${chance(assessment.prior, state)}`;
  return h(
    "li",
    { class: leads && "leads" },
    h("span.label", label, " ", leads && badge("Leading")),
    h("strong.value", chance(assessment.posteriors[node], state)),
    bar(probability),
    h("small", before),
  );
}

function remarks({ outline, assessment }, shown) {
  const { posteriors, thresholds, unmatched } = assessment;
  const others = Object.keys(posteriors)
    .filter((node) => !shown.has(node))
    .slice(0, 20);
  const states = (node) =>
    outline
      .states(node)
      .map((state) => `${outline.stateLabel(state)} ${chance(posteriors[node], state)}`);
  return [
    others.map((node) => hint(h("strong", outline.label(node)), `: ${states(node).join(", ")}`)),
    thresholds.map(({ node, state, probability, reached }) =>
      hint(
        badge(reached ? "Reached" : "Not reached", reached ? "good" : "plain"),
        ` Threshold of ${exactPercent(probability)} for “${outline.claim(node, state)}”`,
      ),
    ),
    unmatched.length > 0 &&
      hint(
        badge("Unmatched", "warning"),
        ` ${count(unmatched.length, "event")} withdrawn but not yet received.`,
      ),
    notesOf(assessment).map((note) => hint(note)),
  ];
}

export function standingCard(live) {
  const [above, below] = [h("div"), h("div.remarks")];
  const list = pager({
    what: "hypotheses",
    size: 6,
    draw: (items) =>
      h(
        "ul.posteriors",
        items.map((item) => row(live, item)),
      ),
  });

  function update() {
    const { assessment, outline } = live;
    const all = assessment?.status === "ok" ? contenders(outline, assessment) : [];
    const [leader, tied] = assessment?.leading ?? [];
    for (const each of leader && !tied && all.length > 1 ? all : []) {
      each.leads = each.node === leader.hypothesis && each.state === leader.state;
    }
    list.set(all);
    fill(
      above,
      all.length
        ? !outline.isFramework && h("p.subject", outline.label(assessment.hypothesis))
        : whyNoFigures(live),
    );
    fill(below, all.length > 0 && remarks(live, new Set(all.map((each) => each.node))));
  }

  return { element: figures("Where the case stands", above, list.element, below), update };
}
