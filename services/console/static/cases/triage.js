// The lab's queue: across the open cases, the tests that best use its capacity.

import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { amount, count, figure, time } from "../lib/format.js";
import { said } from "../lib/messages.js";
import { loadOutline } from "../lib/outline.js";
import { rememberQuery, withQuery } from "../lib/urls.js";
import { modelFilter } from "../models/usable.js";
import { answer, watched } from "../ui/answer.js";
import { numberInput, query as queryForm, valuesOf } from "../ui/forms.js";
import { figures, hint, pageHeading, table, terms } from "../ui/layout.js";
import { badge, empty } from "../ui/notices.js";
import { paged } from "../ui/pager.js";
import { caseName } from "./list.js";

/** Add each row's case and its model's outline. A case that is no longer open to the user goes. */
async function named(rows, options) {
  const { items } = await get(
    withQuery("/v1/cases", { ids: rows.map((row) => row.case) }),
    options,
  );
  const cases = new Map(items.map((item) => [item.id, item]));
  return Promise.all(
    rows.map(async (row) => {
      const item = cases.get(row.case);
      return item ? { ...row, item, outline: await loadOutline(item.model, item.revision) } : {};
    }),
  );
}

const CASE = [
  "Case",
  (row) => [
    caseName(row.item),
    row.item.version > row.version && badge("Changed since", "warning"),
  ],
];

function rowsOf(signal, what, rows, columns) {
  const { element, show } = watched(signal);
  const draw = (page, start) => {
    const placed = page.map((row, index) => ({ ...row, place: start + index + 1 }));
    show(
      start,
      (options) => named(placed, options),
      (found) =>
        table(
          what,
          columns,
          found.filter((row) => row.item),
        ),
    );
    return element;
  };
  return paged(rows, { what, size: 20, draw });
}

function queue(signal, { items, skipped, cost, capacity, optimal }) {
  const columns = [
    ["Place", (row) => row.place, "tight counter"],
    CASE,
    [
      "Tests",
      (row) =>
        h(
          "ul.bullets",
          row.tests.map((test) => h("li", row.outline.label(test))),
        ),
    ],
    ["Priority", (row) => amount(row.priority), "number"],
    ["Cost", (row) => amount(row.cost), "number"],
    ["Expected gain", (row) => figure(row.expected_gain), "number"],
  ];
  const why = (row) => said(row, row.outline);
  return [
    figures(
      "The queue",
      terms([
        ["Work for", count(items.length, "case")],
        ["Capacity used", `${amount(cost)} of ${amount(capacity)}`],
        ["As of", time(Date.now())],
        ["Choice", optimal ? "The best possible" : "The best found"],
      ]),
      items.length
        ? [
            hint("First come the cases that gain most for their cost, weighed by priority."),
            rowsOf(signal, "queued cases", items, columns),
          ]
        : empty(
            "No test fits",
            "Raise the capacity, or choose another model. Only open cases count.",
          ),
    ),
    skipped.length > 0 &&
      figures("Left out", rowsOf(signal, "cases left out", skipped, [CASE, ["Why", why]])),
  ];
}

export default async function triagePage({ query, signal }) {
  const models = await modelFilter(signal, query.model);
  const { element, show } = answer(signal, "Weighing the open cases…");
  let life;
  const ask = (values) => {
    rememberQuery(values);
    life?.abort();
    const own = (life = new AbortController()).signal;
    show(
      Symbol(),
      (options) => post("/v1/triage", values, options),
      (found) => queue(AbortSignal.any([signal, own]), found),
    );
  };
  const fields = [
    numberInput("Capacity", "capacity", { required: true, value: query.capacity }),
    models,
  ];
  const form = queryForm(fields, "Work out the queue", ask);
  if (query.capacity && form.checkValidity()) ask(valuesOf(form));
  else
    element.append(
      empty(
        "How much can the lab take on?",
        "Enter its capacity, in the same unit as the tests' costs.",
      ),
    );
  const heading = pageHeading(
    "Lab triage",
    "The tests, across all open cases, that tell most within the lab's capacity.",
  );
  return { title: "Lab triage", element: [heading, h("section.card", form), element] };
}
