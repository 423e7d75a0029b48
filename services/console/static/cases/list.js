// The agency's cases, each with where it stands.

import { ACTIONS } from "../case/advice-words.js";
import { may } from "../lib/caller.js";
import { button, h } from "../lib/dom.js";
import { facts } from "../lib/facts.js";
import { chance, some, time, words } from "../lib/format.js";
import { path, rememberQuery } from "../lib/urls.js";
import { modelFilter } from "../models/usable.js";
import { filters, input, select, valuesOf } from "../ui/forms.js";
import { bar, link, pageHeading, table } from "../ui/layout.js";
import { listing } from "../ui/listing.js";
import { badge, empty } from "../ui/notices.js";
import { openCase } from "./open.js";

const ASSESSMENTS = [
  ["ok", "Up to date"],
  ["conflict", "In conflict"],
  ["pending", "Being recomputed"],
  ["failed", "Failed"],
];

export const caseName = (item) => [
  link(path`#/cases/${item.id}`, item.title || item.id),
  h("small", [item.title && item.id, item.reference].filter(Boolean).join(" · ")),
];

function leadingHypothesis({ standing: { status, leading, conflict } }) {
  if (status === "conflict")
    return [
      badge("Findings conflict", "danger"),
      h(
        "small",
        some(
          conflict.map((each) => each.label),
          3,
        ),
      ),
    ];
  if (status === "pending") return badge("Being recomputed", "warning");
  if (status === "failed") return badge("Assessment failed", "danger");
  const { label, state, state_label, posterior, tied } = leading;
  const share = h(
    "span.share",
    bar(posterior[state]),
    chance(posterior, state),
    tied && badge("Tied"),
  );
  return [`${label}: `, h("strong", state_label), share];
}

function nextStep({ standing: { status, advice } }) {
  if (!advice) return h("span.muted", "Not known yet");
  if (status === "ok" && advice.action === "resolve") return badge("Needs attention", "danger");
  return advice.test ? advice.label : h("strong", ACTIONS[advice.action] ?? words(advice.action));
}

const COLUMNS = [
  ["Case", caseName, "fifth"],
  ["Leading hypothesis", leadingHypothesis],
  ["Next test", nextStep],
  ["Model", (item) => item.model, "minor"],
  ["Status", (item) => [words(item.status), h("small", time(item.updated_at))], "tight"],
];

export default async function casesPage({ query, signal }) {
  const models = await modelFilter(signal, query.model);
  const choice = (label, name, options) =>
    select(label, name, [["", "Any"], ...options], { value: query[name] });
  const list = listing(signal, {
    what: "cases",
    draw: (items) => table("Cases", COLUMNS, items),
    none: () =>
      Object.values(valuesOf(search)).some(Boolean)
        ? empty("No cases match", "Change the search or the filters.")
        : empty(
            "There are no cases yet",
            may("manage_cases")
              ? "Choose “New case” to open one from a model."
              : "An analyst can open one.",
          ),
  });
  const load = (values) => list.load("/v1/cases", values);
  const search = filters(
    "Cases",
    [
      input("Search", "q", {
        type: "search",
        placeholder: "Title, id or reference",
        maxlength: 255,
        value: query.q,
      }),
      choice("Status", "status", facts.CASE_STATUSES),
      models,
      choice("Assessment", "assessment", ASSESSMENTS),
      choice("Advice", "advice", Object.entries(ACTIONS)),
    ],
    (values) => {
      rememberQuery(values);
      load(values);
    },
  );
  load(valuesOf(search));
  const open = may("manage_cases") && button("New case", () => openCase(), { class: "primary" });
  return {
    title: "Cases",
    element: [pageHeading("Cases", null, open), h("section.card", search, list.element)],
  };
}
