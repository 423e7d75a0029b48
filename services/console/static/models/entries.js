// The dialogs for a draft's hypotheses, indicators and exclusions.

import { h } from "../lib/dom.js";
import { ask } from "../ui/dialogs.js";
import { checkbox, input, numberInput, radios, select } from "../ui/forms.js";
import { hint } from "../ui/layout.js";
import { BOOLEAN, isSame, newId } from "./draft.js";

const NOUNS = { hypotheses: "a hypothesis", indicators: "an indicator" };
const plain = (text) => text.toLowerCase().replace(/\s+/g, " ");
// Two experts who each make a rival exclusive at once must come to the same group.
const groupIdFor = (draft, rival) =>
  draft.isTaken(`${rival}-or-rivals`) ? newId(rival) : `${rival}-or-rivals`;
const groupLabelFor = (draft, rival) => `${draft.label(rival)}, or a rival`.slice(0, 1000);
const canBeMember = (draft, id) => draft.hypotheses.has(id) && draft.statedState(id) !== null;

function indicatorFields(draft, id, entry) {
  const categories = new Set(
    [...draft.indicators.values()].map((each) => each.category).filter(Boolean),
  );
  return [
    input("Category", "category", {
      value: entry.category,
      list: "categories",
      hint: "Nested with /, as in Scene/Tyre marks.",
    }),
    h(
      "datalist",
      { id: "categories" },
      [...categories].slice(0, 200).map((value) => h("option", { value })),
    ),
    numberInput("Cost of testing it", "cost", {
      value: draft.tests.get(id)?.cost,
      placeholder: "1",
    }),
  ];
}

function hypothesisFields(draft, id, entry) {
  const rivals = new Set(
    [...draft.hypotheses.keys(), entry.alternative_to].filter((other) => other && other !== id),
  );
  const both = h(
    "fieldset",
    { hidden: true, disabled: true },
    h("legend", "Can both be true?"),
    radios("both", [
      ["yes", "Yes: weigh each by itself"],
      ["no", "No: evidence for one counts against the other"],
    ]),
  );
  const onchange = ({ target: { value } }) => {
    const isOpen =
      value !== entry.alternative_to && canBeMember(draft, value) && !draft.groupOf(id);
    both.hidden = both.disabled = !isOpen;
  };
  const options = [["", "None"], ...[...rivals].map((other) => [other, draft.label(other)])];
  return [
    select("Alternative to", "alternative_to", options, {
      value: entry.alternative_to,
      hint: "The hypothesis that this one rivals.",
      onchange,
    }),
    both,
  ];
}

function readStates(text) {
  const states =
    text
      ?.split(",")
      .map((each) => each.trim())
      .filter(Boolean) ?? BOOLEAN;
  if (states.length < 2 || new Set(states.map(plain)).size < states.length)
    throw new Error("Give two or more different states, with commas between them.");
  return states;
}

function exclude(draft, id, rival) {
  const group = draft.groupOf(rival);
  if (group) return draft.setMembers(group, [...draft.exclusions.get(group).hypotheses, id]);
  draft.setMembers(groupIdFor(draft, rival), [rival, id], { label: groupLabelFor(draft, rival) });
}

/** With no `id`, a new entry. `done` gets the id, or nothing if the entry was removed. */
export function editEntry(draft, section, id, done) {
  const entry = draft[section].get(id) ?? {};
  const shownStates = draft.states(id).join(", ");

  function apply({ id: typed, states: text, cost, both, ...fields }) {
    const states = text === shownStates ? draft.states(id) : readStates(text);
    const isTwin = ([other, { label }]) =>
      other !== id && label && plain(label) === plain(fields.label ?? "");
    if (fields.label !== entry.label && [...draft[section]].some(isTwin))
      throw new Error(`There is already ${NOUNS[section]} with this label.`);
    if (typed && draft.isTaken(typed))
      throw new Error(`The id “${typed}” is already in use. Choose another, or leave it empty.`);
    if ((both === "no" || draft.groupOf(id)) && !isSame(states, draft.states(id)))
      throw new Error("A hypothesis that excludes others must be simply true or false.");
    const own = id ?? typed ?? newId(fields.label);
    draft.set(section, own, fields);
    draft.setStates(section, own, states);
    if (section === "indicators") draft.setCost(own, cost);
    if (both === "no") exclude(draft, own, fields.alternative_to);
    done(own);
  }
  function remove() {
    draft.remove(section, id);
    done();
  }

  const fields = [
    input("Label", "label", {
      required: !id,
      pattern: ".*\\S.*",
      maxlength: 1000,
      value: entry.label,
      hint:
        id &&
        "Reword it here. For something else, add a new one: cases keep their findings under this one.",
    }),
    (section === "indicators" ? indicatorFields : hypothesisFields)(draft, id, entry),
    input("States", "states", {
      value: shownStates,
      hint: `With commas between them, as in red, blue, grey.${id ? " Changing them clears its numbers." : ""}`,
    }),
    draft.exclusions.get(draft.groupOf(id))?.hypotheses.length === 2 &&
      hint(
        `Removing it also removes the exclusion “${draft.label(draft.groupOf(id))}”, and the numbers in its columns.`,
      ),
    id
      ? hint("Case systems know it as ", h("code", id), ".")
      : input("Id (optional)", "id", {
          maxlength: 255,
          hint: "What case systems call it. By default one is made up.",
        }),
  ];
  if (!id) return ask(`Add ${NOUNS[section]}`, fields, [["Add", apply]]);
  ask(`Edit ${NOUNS[section]}`, fields, [
    ["Apply", apply],
    ["Remove, with its links", remove, "danger"],
  ]);
}

export function editExclusion(draft, id, done) {
  const group = draft.exclusions.get(id) ?? { hypotheses: [] };
  const free = [...draft.hypotheses.keys()].filter(
    (each) => canBeMember(draft, each) && !draft.groupOf(each),
  );
  const candidates = [...group.hypotheses, ...free];

  function apply({ label, exhaustive, ...ticks }) {
    const members = candidates.filter((_, at) => ticks[`member-${at}`]);
    if (members.length < 2) throw new Error("Choose at least two hypotheses.");
    const own = id ?? groupIdFor(draft, members[0]);
    draft.setMembers(own, members, {
      label,
      exhaustive: exhaustive || (group.exhaustive === false ? false : undefined),
    });
    done(own);
  }
  function remove() {
    draft.remove("exclusions", id);
    done();
  }

  const member = (each, at) =>
    checkbox(draft.label(each), `member-${at}`, { checked: group.hypotheses.includes(each) });
  const fields = [
    input("Label", "label", {
      value: group.label,
      required: !id,
      maxlength: 1000,
      hint: "The question that they answer, such as “Who drove?”",
    }),
    h("fieldset", h("legend", "At most one of these is true"), candidates.map(member)),
    checkbox("One of them must be true", "exhaustive", { checked: group.exhaustive }),
  ];
  if (!id) return ask("Add an exclusion", fields, [["Add", apply]]);
  ask("Edit an exclusion", fields, [
    ["Apply", apply],
    ["Remove: they can be true together", remove, "danger"],
  ]);
}
