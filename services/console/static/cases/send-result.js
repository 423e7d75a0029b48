// A reporter's only page. It reads nothing, so that an examiner stays blind to the assessment.

import { fill, h } from "../lib/dom.js";
import { newEventId, sendEvent } from "../lib/events.js";
import { form, input, slugInput } from "../ui/forms.js";
import { hint } from "../ui/layout.js";
import { notice } from "../ui/notices.js";

export default function sendResultPage() {
  const receipt = h("div", { role: "status" });
  let id = newEventId();

  async function send({ caseId, ...data }) {
    fill(receipt);
    await sendEvent(caseId, { id, type: "finding.recorded", data });
    fill(
      receipt,
      notice(
        "good",
        "Recorded",
        h("p", `${data.node}: ${data.state}, in case ${caseId}. Its event id is ${id}.`),
      ),
    );
    id = newEventId();
    element.reset();
  }

  const fields = [
    slugInput("Case id", "caseId", { hint: null }),
    input("Test", "node", {
      required: true,
      hint: "Its id, as on the request that you were sent.",
    }),
    input("Result", "state", { required: true }),
    input("Exhibit", "exhibit"),
    input("Note", "note"),
  ];
  const element = form(fields, [["Send the result", send]]);
  const why = hint(
    "You are not shown where a case stands, so that it cannot sway your examination.",
  );
  return {
    title: "Send a result",
    element: h("section.card.narrow", h("h1", "Send a result"), why, receipt, element),
  };
}
