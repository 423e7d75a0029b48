// The service's codes and arguments as sentences, with labels for ids. Its `labels.py` does the
// same for the report.

import { facts } from "./facts.js";
import { amount, exactPercent, percent, time } from "./format.js";
import { Outline } from "./outline.js";
import { person } from "./people.js";

const MOST_LISTED = 12;
const NO_LABELS = new Outline({ nodes: [], sources: {}, hypotheses: [] });
let pageLabels = () => NO_LABELS;

/** Says which outline names things on this page, until `signal` aborts. */
export function useLabels(signal, current) {
  pageLabels = current;
  signal.addEventListener("abort", () => pageLabels === current && (pageLabels = () => NO_LABELS));
}

const inQuotes = (label) => (value) => `“${label(value)}”`;
const several = (one, separator) => (values) =>
  values.slice(0, MOST_LISTED).map(one).join(separator) +
  (values.length > MOST_LISTED ? " and more" : "");

function wording(labels) {
  const claim = inQuotes((pair) => labels.claim(...pair));
  const proposition = (pair) =>
    labels.denies(...pair) ? `not “${labels.label(pair[0])}”` : claim(pair);
  const named = Object.entries({
    node: labels.label,
    state: labels.stateLabel,
    source: labels.sourceLabel,
    name: (name) => labels.sourceLabel(labels.label(name)),
    text: String,
  }).flatMap(([kind, label]) => [
    [kind, inQuotes(label)],
    [`${kind}s`, several(inQuotes(label), ", ")],
  ]);
  return {
    ...Object.fromEntries(named),
    ...{ claim, either: several(proposition, " or "), given: several(claim, ", ") },
    ...{ percent, exact: exactPercent, amount, time, person },
    message: (inner) => worded(inner, "", labels),
  };
}

/** Text and elements. `plain` stands in if there are no codes, or any that are not known. */
export function worded(messages, plain, labels = pageLabels()) {
  if (!messages?.every(({ code }) => code in facts.SENTENCES)) return [plain];
  const kinds = wording(labels ?? NO_LABELS);
  return messages.map(({ code, arguments: given }, place) => [
    place > 0 && " ",
    facts.SENTENCES[code].split(/\{(.*?)\}/).map((part, index) => {
      const [name, kind] = part.split(":");
      return index % 2 ? (kinds[kind] ?? String)(given[name]) : part;
    }),
  ]);
}

/** For anything that has a `reason` or a `text`, with its `messages`. */
export const said = ({ messages, reason, text }, labels) =>
  worded(messages, reason ?? text, labels);

export const notesOf = ({ notes, note_messages: codes }, labels) =>
  notes.map((note, index) => worded(codes?.[index], note, labels));
