// Adding, renaming and removing a draft's hypotheses and indicators.

import { h } from "../lib/dom.js";
import { ask } from "../ui/dialogs.js";
import { input, select } from "../ui/forms.js";

const NOUNS = { hypotheses: "hypothesis", indicators: "indicator" };

function ownFields(draft, section, id, entry) {
  if (section === "indicators") {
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
    ];
  }
  const rivals = new Set(
    [...draft.hypotheses.keys(), entry.alternative_to].filter((other) => other && other !== id),
  );
  const options = [["", "None"], ...[...rivals].map((other) => [other, draft.label(other)])];
  return select("Alternative to", "alternative_to", options, {
    value: entry.alternative_to,
    hint: "The hypothesis that this one rivals.",
  });
}

/** With no `id`, a new entry. `done` gets the id, or nothing if the entry was removed. */
export function editEntry(draft, section, id, done) {
  const entry = draft[section].get(id) ?? {};
  const fields = [
    input("Label", "label", {
      required: !id,
      pattern: ".*\\S.*",
      value: entry.label,
      hint: "A statement that is true or false.",
    }),
    ownFields(draft, section, id, entry),
    !id &&
      input("Id (optional)", "id", {
        hint: "What case systems call it. By default it is made from the label.",
      }),
  ];
  if (!id)
    return ask(`Add ${section === "indicators" ? "an" : "a"} ${NOUNS[section]}`, fields, [
      ["Add", (values) => done(draft.add(section, values))],
    ]);
  const change = (values) => {
    draft.set(section, id, values);
    done(id);
  };
  const remove = () => {
    draft.remove(section, id);
    done();
  };
  ask(`Edit the ${NOUNS[section]}`, fields, [
    ["Apply", change],
    ["Remove, with its links", remove, "danger"],
  ]);
}
