// The findings in force, and those that are only supposed.

import { may } from "../lib/caller.js";
import { button, h } from "../lib/dom.js";
import { person } from "../lib/people.js";
import { card } from "../ui/layout.js";
import { badge, empty } from "../ui/notices.js";
import { pager } from "../ui/pager.js";
import { recordResult, resultText, retract } from "./recording.js";

/** Newest first. A supposition hides what the case has for its node. */
export function findingsOnScreen({ details, supposed }) {
  const suppositions = [...(supposed ?? [])].map(([node, state]) => ({
    node,
    state,
    isSupposed: true,
  }));
  return [
    ...details.findings.filter((finding) => !supposed?.has(finding.node)),
    ...suppositions,
  ].reverse();
}

export function findingActions(live, finding, place) {
  const { node } = finding;
  const act = (label, onclick) => {
    const key = [place, label, node, finding.sender, finding.event].join(" ");
    return button(label, onclick, {
      class: "small",
      key,
      "aria-label": `${label}: ${live.outline.label(node)}`,
    });
  };
  if (finding.isSupposed) return act("Undo", () => live.suppose(node, undefined));
  if (live.supposed) return act("Leave out", () => live.suppose(node, null));
  return (
    may("manage_cases") && [
      act("Correct", () => recordResult(live, node, { replaces: finding })),
      act("Retract", () => retract(live, finding)),
    ]
  );
}

export function findingList(live, findings, place) {
  const { outline } = live;
  const item = (finding) => {
    const { node, source, sender, exhibit, note, isSupposed } = finding;
    const origin = [
      source && `source: ${outline.sourceLabel(source)}`,
      sender && ["from ", person(sender)],
      exhibit && `exhibit ${exhibit}`,
      finding.performed_by && `performed by ${finding.performed_by}`,
      note,
    ];
    return h(
      "li",
      h(
        "div",
        `${outline.label(node)}: `,
        h(
          "strong",
          source && "reported ",
          finding.state === null ? "left out" : resultText(outline, finding),
        ),
        h(
          "small",
          isSupposed
            ? badge("Supposed", "supposed")
            : origin.filter(Boolean).map((part, at) => [at > 0 && " · ", part]),
        ),
      ),
      h("div.actions", findingActions(live, finding, place)),
    );
  };
  return h("ul.rows", findings.map(item));
}

export function findingsCard(live) {
  const list = pager({
    what: "findings",
    size: 6,
    text: (finding) => live.outline.label(finding.node),
    draw: (findings) => findingList(live, findings, "findings"),
    none: empty(
      "No findings yet",
      may("report")
        ? "When a result comes in, choose it beside its test."
        : "They appear here as they are recorded.",
    ),
  });
  return {
    element: card("Findings", list.element),
    update: () => list.set(findingsOnScreen(live)),
  };
}
