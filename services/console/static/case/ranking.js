// The open tests, best first.

import { fill, h } from "../lib/dom.js";
import { amount, figure, some, words } from "../lib/format.js";
import { said } from "../lib/messages.js";
import { bar, figures, hint } from "../ui/layout.js";
import { empty } from "../ui/notices.js";
import { pager } from "../ui/pager.js";
import { outcomes, whose } from "./outcomes.js";

export const largest = (values) =>
  values.reduce((most, value) => Math.max(most, Math.abs(value ?? 0)), 0);

/** A score as a bar and a number, or the reason why there is none. */
export function scoreBar(value, most, entry) {
  if (value === null) return h("small", entry.reason ? said(entry) : "It is free.");
  return h("span.share", bar(Math.abs(value) / (most || 1)), h("span", figure(value)));
}

export function rankingCard(live, focus) {
  const caption = h("div");
  const worth = (entry) => ("gain_per_cost" in entry ? entry.gain_per_cost : entry.score);
  let most = 0;

  function row({ entry, place }) {
    const { outline } = live;
    const ties = [
      entry.needs?.length && `Needs first: ${some(entry.needs.map(outline.label))}`,
      entry.rules_out?.length && `Rules out: ${some(entry.rules_out.map(outline.label))}`,
      "marginal_score" in entry && `Gain beyond what is on order: ${figure(entry.marginal_score)}`,
    ];
    return h(
      "li",
      h("span.place", amount(place + 1)),
      h(
        "div.test",
        h("span.label", outline.label(entry.test)),
        h(
          "div.worth",
          scoreBar(worth(entry), most, entry),
          h("span.cost", `Cost ${amount(entry.full_cost ?? entry.cost)}`),
        ),
        ties.filter(Boolean).map((text) => h("small", text)),
      ),
      outcomes(live, focus, entry, "ranking"),
    );
  }

  const list = pager({
    what: "open tests",
    size: 8,
    text: ({ entry }) => live.outline.label(entry.test),
    draw: (items) => h("ol.ranking", items.map(row)),
    none: empty("No test is open", "To reopen one, see the Tests tab."),
  });
  const element = figures("Tests, best first", focus.element, caption, list.element);

  function update() {
    const ranking = live.assessment?.ranking;
    element.hidden = !ranking;
    most = largest((ranking ?? []).map(worth));
    list.set((ranking ?? []).map((entry, place) => ({ entry, place })));
    if (!ranking?.length) return fill(caption);
    const measure =
      "gain_per_cost" in ranking[0]
        ? "information gain for the cost"
        : words(live.assessment.method).toLowerCase();
    fill(
      caption,
      hint(`Bars show ${measure}. Each result shows what it would make of ${whose(focus)}.`),
    );
  }

  return { element, update };
}
