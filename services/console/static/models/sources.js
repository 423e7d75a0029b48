// A draft's sources: witnesses, sensors and reports, with how reliable each is.

import { button, fill, h } from "../lib/dom.js";
import { ask } from "../ui/dialogs.js";
import { input, select } from "../ui/forms.js";
import { hint, item } from "../ui/layout.js";
import { pager } from "../ui/pager.js";
import { valueOf } from "./changes.js";
import { newId, own } from "./draft.js";
import { ANY_CLAIM, HOW, reliability } from "./reliability.js";

function editSource(draft, id, done) {
  const source = draft.sources.get(id) ?? {};
  const rates = reliability(ANY_CLAIM, { rates: source });
  function apply(values) {
    const { true_positive, false_positive } = rates.read(values) ?? {};
    draft.set("sources", id ?? newId(values.label), {
      label: values.label,
      true_positive,
      false_positive,
    });
    done();
  }
  function remove() {
    draft.remove("sources", id);
    done();
  }
  const fields = [
    input("Label", "label", {
      value: source.label,
      required: !id,
      pattern: ".*\\S.*",
      maxlength: 1000,
      hint: "Its role, such as “Eyewitness”. Everyone who reads the model sees it.",
    }),
    h("fieldset", h("legend", "On anything that is true or false"), hint(HOW), rates.fields),
  ];
  if (!id) return ask("Add a source", fields, [["Add", apply]]);
  ask("Edit a source", fields, [
    ["Apply", apply],
    ["Remove", remove, "danger"],
  ]);
}

function rateOnOne(draft, id, done) {
  const place = h("div");
  let rates;
  function offer(indicator) {
    const node = {
      states: draft.states(indicator),
      positive: draft.outline?.nodes.get(indicator)?.positive,
    };
    if (draft.statedState(indicator) !== node.positive)
      node.positive = draft.statedState(indicator) === "true" && "true";
    rates = reliability(node, { rates: own(draft.sources.get(id).indicators, indicator) });
    fill(place, rates.fields);
  }
  function apply(values) {
    draft.setPart("sources", id, "indicators", values.indicator, rates.read(values) || undefined);
    done();
  }
  const options = [...draft.indicators.keys()].map((each) => [each, draft.label(each)]);
  offer(options[0][0]);
  const fields = [
    select("Indicator", "indicator", options, { onchange: (event) => offer(event.target.value) }),
    hint(`${HOW} Leave them empty to use its general reliability.`),
    place,
  ];
  ask(`Reliability of ${draft.sourceLabel(id)}`, fields, [["Apply", apply]]);
}

export function sourcesPart({ draft, readOnly }, done) {
  const row = (id) => {
    const { label, description, ...rates } = draft.sources.get(id);
    const act = (text, open) =>
      button(text, () => open(draft, id, done), {
        class: "small",
        key: `${text} ${id}`,
        "aria-label": `${text}: ${label ?? id}`,
      });
    return item(
      [
        label ?? id,
        h(
          "small",
          Object.keys(rates).length
            ? valueOf(draft, { path: ["sources", id] }, rates)
            : "Not rated yet",
        ),
      ],
      !readOnly && [
        act("Edit", editSource),
        draft.indicators.size > 0 && act("Rate on one indicator", rateOnOne),
      ],
    );
  };
  const list = pager({
    what: "sources",
    size: 10,
    text: draft.sourceLabel,
    draw: (ids) => h("ul.rows", ids.map(row)),
    none: hint(
      "None yet. A source is a witness, a sensor or a report, whose word counts as far as it is reliable.",
    ),
  });
  const add = !readOnly && button("Add a source", () => editSource(draft, undefined, done));
  return {
    element: h("div.stack.part", h("div.spread", h("h2", "Sources"), add), list.element),
    update: () => list.set([...draft.sources.keys()]),
  };
}
