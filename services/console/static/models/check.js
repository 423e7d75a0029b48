// What to know of a model before a case relies on it.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { amount, figure } from "../lib/format.js";
import { notesOf } from "../lib/messages.js";
import { revisionAddress } from "../lib/outline.js";
import { withQuery } from "../lib/urls.js";
import { answer } from "../ui/answer.js";
import { filters, select } from "../ui/forms.js";
import { card, terms } from "../ui/layout.js";
import { empty, notice } from "../ui/notices.js";
import { paged } from "../ui/pager.js";

const remark = (kind, title, why, lines) =>
  lines.length > 0 &&
  notice(
    kind,
    title,
    why && h("p", why),
    paged(lines, {
      what: title.toLowerCase(),
      size: 10,
      draw: (page) =>
        h(
          "ul",
          page.map((line) => h("li", line)),
        ),
    }),
  );

function results(model, outline, found) {
  const zero = ({ test, result, rules_out }) => {
    const states = rules_out
      .map((state) => `“${outline.claim(found.hypothesis, state)}”`)
      .join(" and ");
    return `${test ? `“${outline.claim(test, result)}”` : "The prior"} rules out ${states}.`;
  };
  return [
    notice("good", `Revision ${model.revision} has no errors`),
    terms([
      ["Nodes", amount(found.nodes)],
      found.hypothesis && ["Tests", amount(found.tests)],
      ["Table entries for inference", amount(found.entries)],
      ["Memory", found.megabytes < 0.01 ? "Under 0.01 MB" : `${figure(found.megabytes)} MB`],
    ]),
    !found.hypothesis &&
      empty("The model names no hypothesis", "Choose one above to check its tests and its zeros."),
    remark(
      "warning",
      "Zeros",
      "No other finding can ever undo these. Check that each really is impossible.",
      found.zeros.map(zero),
    ),
    remark(
      "warning",
      "Tests that can never inform the hypothesis",
      null,
      found.uninformative.map(outline.label),
    ),
    remark(
      "warning",
      "Leaves that are not tests",
      "They are never ranked or advised.",
      found.not_tests.map(outline.label),
    ),
    remark(
      "info",
      "Tests that tell nothing alone",
      "They may still tell together with others.",
      found.only_with_others.map(outline.label),
    ),
    remark("info", "Notes", null, [
      ...model.notes.filter((note) => !found.notes.includes(note)),
      ...notesOf(found, outline),
    ]),
  ];
}

export function checkTab({ model, outline, signal }) {
  if (!outline)
    return card(
      "Check",
      empty(
        "A module is only part of a model",
        "It is checked in full when it is merged into one.",
      ),
    );
  const { element, show } = answer(signal, "Checking the model…");
  function check({ hypothesis }) {
    const address = withQuery(`${revisionAddress(model.name, model.revision)}/check`, {
      hypothesis,
    });
    show(
      address,
      (options) => get(address, options),
      (found) => results(model, outline, found),
    );
  }
  const [hypothesis] = outline.hypothesis;
  const options = [...(hypothesis ? [] : [["", "None"]]), ...outline.options(outline.candidates)];
  check({ hypothesis });
  return card(
    "Check",
    filters("Check", select("Hypothesis", "hypothesis", options, { value: hypothesis }), check),
    element,
  );
}
