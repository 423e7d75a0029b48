// What must be seen on every tab: lost contact, what-if mode, a conflict, attention, a failure.

import { may } from "../lib/caller.js";
import { button, changeDetector, fill, h } from "../lib/dom.js";
import { count, some } from "../lib/format.js";
import { said } from "../lib/messages.js";
import { empty, loading, notice, outOfTouch, problem } from "../ui/notices.js";
import { findingList, findingsOnScreen } from "./findings.js";
import { moveCase } from "./move.js";
import { confirmResult } from "./recording.js";

const IN_DOUBT = ["original-retracted", "older-report"];
const MOST_SHOWN = 5;

function whatIf(live, tab) {
  const text = tab.isOfRecord
    ? "This tab shows the case as it is recorded, without what you are supposing."
    : "Choose any result to see what it would do. The case is not changed, and others see none of this.";
  const dropped =
    live.unsupposed.length > 0 &&
    h(
      "strong",
      ` The case has moved to another revision, so these are no longer supposed: ${some(live.unsupposed)}.`,
    );
  const leave = button("Leave what-if", () => live.setWhatIf(false), { key: "leave what-if" });
  return notice("supposed", "What-if mode: nothing is stored", h("p", text, dropped), leave);
}

function conflict(live) {
  const { nodes } = live.assessment.conflict;
  return notice(
    "danger",
    "These findings conflict",
    h(
      "p",
      "They cannot all hold under this model, so there are no probabilities. Correct or retract one of them.",
    ),
    findingList(
      live,
      findingsOnScreen(live).filter((finding) => nodes.includes(finding.node)),
      "conflict",
    ),
  );
}

function attention(live, entry) {
  const { code, events, messages } = entry;
  const mayAct = may("manage_cases") && !live.supposed;
  const repair = () => moveCase(live, live.details.revision, messages[0].arguments.nodes);
  const findings = live.details.findings.filter(({ event }) => events.includes(event));
  const doubted = IN_DOUBT.includes(code) && findings.find(({ event }) => event === events[0]);
  return notice(
    "danger",
    "Settle this before you rely on the figures",
    h("p", said(entry)),
    findings.length > 0 && findingList(live, findings, `attention ${code}`),
    code === "left-behind" && mayAct && button("Say what each became", repair, { key: code }),
    doubted &&
      mayAct &&
      button("Confirm that it still counts", () => confirmResult(live, doubted), {
        key: `confirm ${doubted.version}`,
      }),
  );
}

const failure = ({ error }) =>
  notice(
    "danger",
    "The assessment failed",
    h("p", error, " No finding is lost. It is tried again a few times, and after each new event."),
  );

export function banners(live) {
  const element = h("div.stack.banners");
  const hasChanged = changeDetector();
  return {
    element,
    update(tab) {
      const { trouble, whatIfTrouble, assessment, supposed } = live;
      const unshown = assessment?.attention?.length - MOST_SHOWN;
      // A screen reader announces an alert each time that it is drawn.
      if (
        !hasChanged(
          trouble?.message,
          whatIfTrouble,
          assessment,
          supposed,
          live.questionKey,
          tab.isOfRecord,
        )
      )
        return;
      fill(
        element,
        trouble && outOfTouch(trouble),
        supposed && whatIf(live, tab),
        whatIfTrouble &&
          problem(whatIfTrouble, "The what-if could not be worked out", () => live.imagine()),
        assessment?.status === "conflict" && conflict(live),
        assessment?.attention?.slice(0, MOST_SHOWN).map((each) => attention(live, each)),
        unshown > 0 && notice("danger", `${count(unshown, "more thing")} to settle after these`),
        assessment?.status === "failed" && failure(assessment),
      );
    },
  };
}

/** Stands in for anything that needs probabilities, while there are none. */
export function whyNoFigures({ assessment }) {
  if (!assessment)
    return loading("The case is being assessed. This appears by itself when that is done.");
  const next =
    assessment.status === "conflict"
      ? "Resolve the conflict above to get them back."
      : "They come back when an assessment succeeds.";
  return empty("There are no probabilities", next);
}

export function noFigures(live) {
  const element = h("section.card");
  return { element, update: () => fill(element, whyNoFigures(live)) };
}
