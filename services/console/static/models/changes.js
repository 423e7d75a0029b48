// Parts of a model in words: where a change is, and what stood there.

import { h } from "../lib/dom.js";
import { count, words } from "../lib/format.js";
import { fold, hint, table } from "../ui/layout.js";
import { empty } from "../ui/notices.js";
import { paged } from "../ui/pager.js";
import { isObject } from "./draft.js";

const [MOST_UNFOLDED, MOST_LINES] = [8, 300];
const NOUNS = {
  hypotheses: "Hypothesis",
  exclusions: "Exclusion",
  indicators: "Indicator",
  joints: "Joint table",
  nodes: "Node",
  repeat: "Repeated group",
  sources: "Source",
  tests: "As a test",
};
const FIELDS = {
  true_positive: "Says so when it is so",
  false_positive: "Says so when it is not",
  exhaustive: "One must be true",
};
const NAMING = ["alternative_to", "hypotheses", "hypothesis", "indicators", "parents", "requires"];

/** One step of a path, given the step before it. */
function stepInWords(labels, step, before) {
  if (before === "links") return `Under “${labels.label(step)}”`;
  if (before === "indicators") return `On “${labels.label(step)}”`;
  if (NAMING.includes(before)) return `“${labels.label(step)}”`;
  if (before === "table") return `Row ${Number(step) + 1}`;
  if (/^if_/i.test(step)) return `if ${labels.stateLabel(step.slice(3))}`;
  return step === "links" ? null : Object.hasOwn(FIELDS, step) ? FIELDS[step] : words(step);
}

function within(labels, path, from) {
  const isSaid = (at) => at >= from && !(path[at] === "indicators" && at < path.length - 1);
  const steps = path.map(
    (step, at) => isSaid(at) && stepInWords(labels, step, at > 2 ? path[at - 1] : null),
  );
  return steps.filter(Boolean).join(", ");
}

/** A row of a table is named by its parents' states. */
export function placeOf(labels, { path, given }) {
  const [section, id] = path;
  if (id === undefined || !NOUNS[section])
    return [words(section), id && h("small", labels.label(id))];
  const row =
    given &&
    (given.length
      ? `If ${given.map((pair) => `“${labels.claim(...pair)}”`).join(" and ")}`
      : "Its table");
  const name = section === "sources" ? labels.sourceLabel(id) : labels.label(id);
  return [name, h("small", row || within(labels, path, 2) || NOUNS[section])];
}

function inline(labels, field, value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value))
    return value
      .map((each) => inline(labels, field, each))
      .join(NAMING.includes(field) ? "; " : ", ");
  if (typeof value !== "object")
    return NAMING.includes(field) ? labels.label(value) : String(value);
  const named = ([key, each]) =>
    `${key.replace(/^if_(.*)/is, (_, state) => `if ${labels.stateLabel(state)}`)} ${inline(labels, null, each)}`;
  return Object.entries(value).map(named).join(", ");
}

/** All of a value, as lines. */
function linesOf(labels, path, value, from = path.length) {
  const isTable = path.length === 3 && path[2] === "table";
  const hasParts =
    isTable ||
    (isObject(value) &&
      (path.length <= 2 ||
        /^(links|indicators)$/.test(path.at(-1)) ||
        path.at(-2) === "indicators"));
  if (hasParts)
    return Object.entries(value).flatMap(([key, each]) =>
      linesOf(labels, [...path, key], each, from),
    );
  const heading = within(labels, path, from);
  return [`${heading}${heading && ": "}${inline(labels, path.at(-1), value)}`];
}

export function valueOf(labels, { path, states }, value, absent = "Not there") {
  if (value === null) return h("div.muted", absent);
  const lines = states
    ? states.map((state, at) => `${state}: ${value[at]}`)
    : linesOf(labels, path, value);
  const list = (shown) =>
    h(
      "div.lines",
      shown.map((line) => h("span", line)),
    );
  if (lines.length <= MOST_UNFOLDED) return list(lines.length ? lines : ["There"]);
  const rest = lines.slice(MOST_UNFOLDED - 1);
  const more = () => paged(rest, { what: "lines", size: MOST_LINES, draw: list });
  return [
    list(lines.slice(0, MOST_UNFOLDED - 1)),
    fold(`${count(rest.length, "more line")}`, more),
  ];
}

export function changeList(labels, changes, size) {
  if (!changes.length) return empty("They are the same");
  const side = (name) => (change) =>
    h("div", { class: change[name] !== null && name }, valueOf(labels, change, change[name]));
  const columns = [
    ["What", (change) => placeOf(labels, change)],
    ["Before", side("before"), "third"],
    ["After", side("after"), "third"],
  ];
  return [
    hint(count(changes.length, "change")),
    paged(changes, {
      what: "changes",
      size,
      text: (change) => change.path.map(labels.label).join(" "),
      draw: (page) => table("Changes", columns, page),
    }),
  ];
}
