// The agency's read log, its erased cases and its retention period.

import { call, get } from "../lib/api.js";
import { button, fill, h } from "../lib/dom.js";
import { count, time } from "../lib/format.js";
import { nameOf, person } from "../lib/people.js";
import { SLUG, withQuery } from "../lib/urls.js";
import { watched } from "../ui/answer.js";
import { ask } from "../ui/dialogs.js";
import { filters, input, numberInput } from "../ui/forms.js";
import { card, cardWith, hint, pageHeading, table } from "../ui/layout.js";
import { listing } from "../ui/listing.js";
import { badge, empty } from "../ui/notices.js";
import { readLog } from "./read-log.js";

function readsCard(signal) {
  const [log, people] = [readLog(signal, {}), h("datalist", { id: "people" })];
  const offer = ({ items }) =>
    fill(
      people,
      items.map((each) => h("option", { value: each.principal }, nameOf(each))),
    );
  function apply(values) {
    // Without the suggestions, the filter still works.
    get(withQuery("/v1/people", { q: values.principal }), { signal }).then(offer, () => {});
    if (search.checkValidity()) log.load(values);
  }
  const fields = [
    input("Case id", "case", { type: "search", pattern: SLUG }),
    input("Person", "principal", {
      type: "search",
      list: "people",
      maxlength: 255,
      placeholder: "Type, then choose",
    }),
    people,
  ];
  const search = filters("Reads", fields, apply);
  return card("Who has read what", search, log.element);
}

function erasuresCard(signal) {
  const columns = [
    [
      "Case",
      (each) => [
        each.case,
        " ",
        !each.complete && badge("Being cleared", "warning"),
        h("small", each.reason),
      ],
    ],
    ["Erased", (each) => [time(each.erased_at), h("small", "by ", person(each.erased_by))]],
  ];
  const list = listing(signal, {
    what: "erasures",
    draw: (items) => table("Erasures", columns, items),
    none: () => empty("No case has been erased", "To erase one, open its Access tab."),
  });
  list.load("/v1/erasures");
  return card("Erased cases", list.element);
}

function retentionCard(signal) {
  const { element, show } = watched(signal);
  let days;
  function draw({ closed_days, starts_at, set_by, cases_due }) {
    days = closed_days;
    if (days === null) return h("p", "Cases are kept for good.");
    return [
      h("p", `A closed case with no hold is erased ${count(days, "day")} after its last event.`),
      hint(
        "Set by ",
        person(set_by),
        `, and in force from ${time(starts_at)}. ${count(cases_due, "case")} that you may see will be erased.`,
      ),
    ];
  }
  const load = () => show(Symbol(), (options) => get("/v1/retention", options), draw);
  async function save({ closed_days = null }) {
    await call("PUT", "/v1/retention", { body: { closed_days } });
    load();
    return closed_days ? "The period starts in seven days." : "Cases are now kept for good.";
  }
  const field = () =>
    numberInput("Days after a closed case's last event", "closed_days", {
      value: days,
      min: 1,
      step: 1,
      hint: "Leave it empty to keep cases for good. A period starts after seven days, since erasure cannot be undone.",
    });
  load();
  const change = () => ask("The retention period", field(), [["Save", save]]);
  return cardWith("Retention", button("Change", change, { class: "small" }), element);
}

export default function recordsPage({ signal }) {
  const side = h("div.stack.cards", retentionCard(signal), erasuresCard(signal));
  return {
    title: "Records",
    element: [
      pageHeading("Records", "A restricted case is left out, unless you are on its list."),
      h("div.columns", side, readsCard(signal)),
    ],
  };
}
