// The likelihood ratio, and each finding's part in it.

import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { amount, figure, points, times } from "../lib/format.js";
import { said } from "../lib/messages.js";
import { answer } from "../ui/answer.js";
import { filters, select } from "../ui/forms.js";
import { bar, figures, hint, table, terms } from "../ui/layout.js";
import { empty, notice } from "../ui/notices.js";
import { paged } from "../ui/pager.js";
import { largest } from "./ranking.js";
import { resultText } from "./recording.js";

const ROUNDING = 1e-9;
const MOST_NAMED = 4;
const SIDES = { state: "this state", others: "the others" };

/** A proposition is a state, or a list of them. */
export function inWords(outline, proposition) {
  const states = [proposition].flat();
  const shown = states.length > MOST_NAMED ? states.slice(0, MOST_NAMED - 1) : states;
  const more = states.length - shown.length;
  const rest = more ? [`any of ${amount(more)} more states`] : [];
  return [...shown.map(outline.stateLabel), ...rest].join(" or ");
}

function weightText({ log10_ratio_change: change, excludes }, ratio, names) {
  if (excludes) return "Rules a proposition out";
  if (change === null)
    return ratio.excluded.length ? "None: another finding is decisive" : "None: there is no ratio";
  if (Math.abs(change) < ROUNDING) return "No weight";
  return `${times(Math.abs(change))} times towards ${names[change > 0 ? 0 : 1]}`;
}

function stateFigure({ log10, times: size }) {
  if (log10 === null) return "none";
  if (log10 >= 0 || size === "1") return size;
  return size.includes(" ") ? `1/(${size})` : `1/${size}`;
}

function stateVerdict({ verbal, favours, excluded }) {
  if (verbal) return `${verbal} for ${SIDES[favours] ?? "either"}`;
  if (excluded.includes("state")) return "ruled out";
  return excluded.length
    ? "the others are ruled out"
    : "one side was impossible before any finding";
}

function ratiosTable(outline, { hypothesis, ratios }) {
  const columns = [
    ["State", outline.stateLabel],
    ["Ratio", (state) => stateFigure(ratios[state]), "number"],
    ["In words", (state) => stateVerdict(ratios[state])],
  ];
  return paged(outline.states(hypothesis), {
    what: "states",
    size: 20,
    text: outline.stateLabel,
    draw: (page) => table("Ratios", columns, page),
  });
}

function weightsTable(outline, { weights, likelihood_ratio: ratio }) {
  const { propositions } = ratio;
  const most = largest(weights.map((each) => each.log10_ratio_change)) || 1;
  const [first, second] = propositions.map((each) => inWords(outline, each));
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
  const effect = ({ posterior_change: changes }) =>
    `${points([propositions[0]].flat().reduce((sum, state) => sum + changes[state], 0))} points`;
  const columns = [
    ["Finding", finding],
    [h("span.spread", h("span", `◀ ${second}`), h("span", `${first} ▶`)), swing, "third"],
    ["Weight", (each) => weightText(each, ratio, [first, second])],
    [`Effect on “${first}”`, effect, "number"],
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
        `No finding bears on “${outline.label(found.hypothesis)}” yet`,
        "Record a result, or suppose one in what-if mode.",
      ),
    );
  }
  const ratio = found.likelihood_ratio;
  const misfit = `Their conflict score is ${figure(found.conflict_score)}; above 0, they are likelier apart than together. Check them, and the model.`;
  return [
    figures(
      "The findings together",
      h("p.subject", said(ratio)),
      terms([
        ["Hypothesis", outline.label(found.hypothesis)],
        ["First proposition", inWords(outline, ratio.propositions[0])],
        ["Second proposition", inWords(outline, ratio.propositions[1])],
      ]),
      hint(
        "This likelihood ratio is about the findings. It is not the probability of the hypothesis.",
        ratio.uses_prior &&
          " The prior has a part in it: it weights the ways in which a proposition can hold.",
      ),
      found.conflict_score > 0 &&
        notice("warning", "The findings pull against each other", h("p", misfit)),
    ),
    Object.keys(found.ratios).length > 2 &&
      figures(
        "Each state against all the others",
        hint(
          "How many times as likely the findings are if that state holds as if another does. The others are weighted by their priors.",
        ),
        ratiosTable(outline, found),
      ),
    figures(
      "Each finding's weight",
      hint("What each changes, against leaving it alone out."),
      weightsTable(outline, found),
      found.unlinked.length > 0 &&
        hint(
          `Linked only to other hypotheses, and so not weighed here: ${found.unlinked.map(outline.label).join("; ")}.`,
        ),
    ),
  ];
}

export function weightsTab(live, signal) {
  const { outline } = live;
  const { element, show } = answer(signal, "Weighing the findings…");
  let hypothesis;

  function update() {
    // Until the user chooses one, it is the case's, which anyone may change meanwhile.
    chooser.elements.hypothesis.value = hypothesis ?? live.details.hypothesis;
    const body = { ...live.question, hypothesis, entries: 0 };
    show(
      JSON.stringify(body),
      (options) => post(`${live.address}/explanation`, body, options),
      (found) => explanation(outline, found),
    );
  }

  const choice = select("Hypothesis", "hypothesis", outline.options(outline.hypotheses));
  const chooser = filters("Weights", choice, (values) => {
    hypothesis = values.hypothesis;
    update();
  });
  return {
    element: h("div.stack", outline.hypotheses.length > 1 && h("section.card", chooser), element),
    update,
  };
}
