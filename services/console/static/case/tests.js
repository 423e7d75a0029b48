// Every test of the case, whatever its status, and every other node that can have a finding.

import { may } from "../lib/caller.js";
import { button, h } from "../lib/dom.js";
import { facts } from "../lib/facts.js";
import { amount, words } from "../lib/format.js";
import { filters, select } from "../ui/forms.js";
import { card, hint } from "../ui/layout.js";
import { badge, empty } from "../ui/notices.js";
import { pager } from "../ui/pager.js";
import { findingActions, findingsOnScreen } from "./findings.js";
import { recordResult, resultText, updateTest } from "./recording.js";

const NOT_A_TEST = "not-a-test";
const KINDS = { ordered: "info", done: "good" };

function actions(live, test, findings) {
  const { id } = test;
  const act = (label, onclick, more) =>
    button(label, onclick, {
      class: "small",
      key: `tests ${label} ${id}`,
      "aria-label": `${label}: ${live.outline.label(id)}`,
      ...more,
    });
  const own = findings.length === 1 && findingActions(live, findings[0], "tests");
  if (live.supposed) {
    const suppose = (state) =>
      act(`Suppose ${state}`, () => live.suppose(id, state), {
        "aria-pressed": live.supposed.get(id) === state,
      });
    return [live.outline.states(id).map(suppose), own];
  }
  return (
    may("report") && [
      own || act("Record", () => recordResult(live, id)),
      !own && act("Likelihood", () => recordResult(live, id, { asLikelihood: true })),
      test.status !== NOT_A_TEST && act("Status or cost", () => updateTest(live, test)),
    ]
  );
}

export function testList(live, tests) {
  const { outline } = live;
  const byNode = Map.groupBy(
    findingsOnScreen(live).filter((finding) => !finding.source),
    (finding) => finding.node,
  );
  const row = (test) => {
    const findings = byNode.get(test.id) ?? [];
    const results = findings.map((finding) =>
      finding.state === null ? "left out" : resultText(outline, finding),
    );
    return h(
      "li",
      h(
        "div",
        outline.label(test.id),
        results.length > 0 && [": ", h("strong", results.join("; "))],
        h(
          "small",
          findings[0]?.isSupposed
            ? badge("Supposed", "supposed")
            : badge(words(test.status), KINDS[test.status]),
          "cost" in test && ` Cost ${amount(test.cost)}`,
          test.turnaround > 0 && ` · takes ${amount(test.turnaround)}`,
        ),
      ),
      h("div.actions", actions(live, test, findings)),
    );
  };
  return h("ul.rows", tests.map(row));
}

export function testsTab(live) {
  const asRecorded = hint(
    "Each status is as recorded, whatever the supposed results would rule out.",
  );
  let wanted;
  const list = pager({
    what: "tests",
    size: 25,
    text: (test) => `${live.outline.label(test.id)} ${test.id}`,
    draw: (tests) => testList(live, tests),
    none: empty("There are none of these", "Choose something else under “Show”."),
  });

  function update() {
    const { tests } = live.details;
    asRecorded.hidden = !live.supposed;
    if (wanted !== NOT_A_TEST)
      return list.set(tests.filter((test) => !wanted || test.status === wanted));
    const listed = new Set(tests.map((test) => test.id));
    list.set(
      [...live.outline.nodes.keys()]
        .filter((id) => !listed.has(id))
        .map((id) => ({ id, status: NOT_A_TEST })),
    );
  }

  const options = [
    ["", "All tests"],
    ...facts.TEST_STATUSES,
    "excluded",
    [NOT_A_TEST, "Nodes that are not tests"],
  ];
  const filter = filters("Tests", select("Show", "status", options), ({ status }) => {
    wanted = status;
    update();
  });
  return { element: card("Tests and results", filter, asRecorded, list.element), update };
}
