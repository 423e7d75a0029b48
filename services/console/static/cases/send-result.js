// A reporter's only page. It shows a case's tests and what the reporter sent, and nothing else, so
// that an examiner stays blind to the assessment.

import { Act } from "../case/act.js";
import {
  detailFields,
  findingEvent,
  hasOwnInconclusive,
  readDetails,
  recordResult,
  resultText,
  retract,
} from "../case/recording.js";
import { get } from "../lib/api.js";
import { button, fill, h } from "../lib/dom.js";
import { time } from "../lib/format.js";
import { useLabels } from "../lib/messages.js";
import { Outline } from "../lib/outline.js";
import { watchUnsent } from "../lib/unsent.js";
import { path, rememberQuery } from "../lib/urls.js";
import { watched } from "../ui/answer.js";
import { form, query as queryForm, select, slugInput, valuesOf } from "../ui/forms.js";
import { card, hint, item } from "../ui/layout.js";
import { badge, empty, notice } from "../ui/notices.js";
import { paged } from "../ui/pager.js";

// No state can hold a control character.
const INCONCLUSIVE = "\n";

// The form outlives its page, so that a sign-in that ends loses no result.
let kept = null;
watchUnsent(() => kept?.isUnsent());

/** As much of a live case as the dialogs for results need. */
class Worksheet {
  onchange = () => {};

  constructor(id) {
    this.id = id;
  }

  async fetchDetails(options) {
    const found = await get(path`/v1/cases/${this.id}/worksheet`, options);
    return { ...found, findings: found.sent.filter((each) => !each.retracted) };
  }

  take(details) {
    this.details = details;
    this.outline = new Outline({ nodes: details.tests, sources: {}, hypotheses: [] });
  }

  learnOf = () => this.onchange();
}

function resultForm(sheet) {
  const [receipt, tests, results] = [h("div", { role: "status" }), h("div"), h("div.stack")];
  let act, offered, receipted;

  function offerResults() {
    const { node } = valuesOf(element);
    // What was lost on its way keeps its id, so that changing it cannot store both.
    if (!act?.mayBeStored) act = new Act(sheet);
    const earlier = sheet.details.findings.findLast((each) => each.node === node);
    const states = node ? sheet.outline.states(node).map((each) => [each, each]) : [];
    if (node && !hasOwnInconclusive(sheet.outline, node))
      states.push([INCONCLUSIVE, "Inconclusive"]);
    const warning =
      earlier &&
      `You have already sent “${resultText(sheet.outline, earlier)}” for this test. To change that, correct it below.`;
    fill(
      results,
      select("Result", "state", [["", "Choose"], ...states], { required: true, hint: warning }),
    );
  }

  function offerTests() {
    const { details, outline } = sheet;
    if (
      details.version >= receipted &&
      !details.findings.some(({ version }) => version === receipted)
    )
      receipt.querySelector(".good")?.remove();
    if (offered === JSON.stringify(details.tests)) return;
    offered = JSON.stringify(details.tests);
    if (valuesOf(element).node)
      fill(
        receipt,
        notice(
          "warning",
          "The case's tests have changed",
          h("p", "Choose the test and its result again."),
        ),
      );
    const options = outline
      .options([...outline.nodes.keys()])
      .sort(([, one], [, other]) => one.localeCompare(other));
    fill(
      tests,
      select("Test", "node", [["", "Choose"], ...options], {
        required: true,
        onchange: offerResults,
      }),
    );
    offerResults();
  }

  async function send({ node, state, ...values }) {
    const result = state === INCONCLUSIVE ? { inconclusive: true } : { state };
    fill(receipt);
    try {
      await act.send(findingEvent(node, result, readDetails(values)));
    } catch (error) {
      if (error.code === "event-id-used")
        error.advice =
          "It is under “What you have sent”. If this is a further result, send it again.";
      if (error.isFinal) [act, error.isFinal] = [new Act(sheet), false];
      throw error;
    }
    const text = `${sheet.outline.label(node)}: ${resultText(sheet.outline, result)}, in case ${sheet.id}.`;
    fill(receipt, notice("good", "Recorded", h("p", text)));
    receipted = act.seenVersion;
    element.reset();
    offerResults();
  }

  const element = form([tests, results, detailFields()], [["Send the result", send]]);
  const isUnsent = () => Object.values(valuesOf(element)).some(Boolean);
  const remind = () => fill(receipt, isUnsent() && notice("warning", "This has not been sent yet"));
  return {
    sheet,
    element: card(`A result for case ${sheet.id}`, receipt, element),
    offerTests,
    isUnsent,
    remind,
  };
}

function sentCard(sheet) {
  const { outline, details } = sheet;
  const row = (finding) => {
    const { node = finding.code, exhibit, note, recorded_at, retracted } = finding;
    const isTest = outline.nodes.has(node);
    const act = (label, onclick) =>
      button(label, onclick, {
        class: "small",
        key: `${label} ${finding.version}`,
        "aria-label": `${label}: ${outline.label(node)}`,
      });
    const shown = isTest
      ? finding
      : {
          ...finding,
          node,
          state: finding.state ?? String(finding.result ?? finding.likelihood_ratio),
        };
    const about = [time(recorded_at), exhibit && `exhibit ${exhibit}`, note].filter(Boolean);
    return item(
      [
        `${outline.label(node)}: `,
        h("strong", resultText(outline, shown)),
        h("small", about.join(" · ")),
      ],
      retracted
        ? badge("Retracted by someone else")
        : [
            isTest && act("Correct", () => recordResult(sheet, node, { replaces: finding })),
            act("Retract", () => retract(sheet, shown)),
          ],
    );
  };
  return card(
    "What you have sent",
    paged(details.sent.toReversed(), {
      what: "results",
      size: 10,
      text: (finding) => outline.label(finding.node ?? finding.code),
      draw: (page) => h("ul.rows", page.map(row)),
      none: empty("Nothing yet", "You can correct or retract here what you send to this case."),
    }),
  );
}

export default function sendResultPage({ query, signal }) {
  const { element, show } = watched(signal);
  useLabels(signal, () => kept?.sheet.outline);

  function open({ case: id }) {
    rememberQuery({ case: id });
    if (kept?.sheet.id !== id) {
      kept = resultForm(new Worksheet(id));
      fill(element);
    }
    const own = kept;
    const draw = (details) => {
      own.sheet.take(details);
      own.offerTests();
      return [own.element, sentCard(own.sheet)];
    };
    own.sheet.onchange = () =>
      kept === own && show(Symbol(), (options) => own.sheet.fetchDetails(options), draw);
    own.remind();
    element.hidden = false;
    own.sheet.onchange();
  }

  const id = query.case ?? (kept?.isUnsent() ? kept.sheet.id : undefined);
  const finder = queryForm(
    slugInput("Case id", "case", { hint: null, value: id }),
    "Find its tests",
    open,
  );
  // A result must never go to one case while the field shows another.
  finder.addEventListener(
    "input",
    () => (element.hidden = valuesOf(finder).case !== kept?.sheet.id),
  );
  if (id) open({ case: id });
  const why = hint(
    "You are not shown where a case stands, so that it cannot sway your examination.",
  );
  return {
    title: "Send a result",
    element: h(
      "div.stack.cards.slim",
      h("section.card", h("h1", "Send a result"), why, finder),
      element,
    ),
  };
}
