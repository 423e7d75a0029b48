// Changing a case's settings.

import { h } from "../lib/dom.js";
import { facts } from "../lib/facts.js";
import { ask } from "../ui/dialogs.js";
import { checkbox, input, numberInput, select, valuesOf } from "../ui/forms.js";
import { Act, strictAct } from "./act.js";

export function changeSettings(live) {
  const { details, outline } = live;
  const act = new Act(live);
  const several = details.hypotheses.length > 1;
  const hypotheses = [
    ...(several ? [["", details.hypotheses.map(outline.label).join("; ")]] : []),
    ...outline.options(outline.candidates),
  ];
  const current = (field) => ({ value: details[field] });
  const fields = [
    input("Title", "title", current("title")),
    select("Hypothesis", "hypothesis", hypotheses, { value: several ? "" : details.hypothesis }),
    h(
      "div.pair",
      input("Reference", "reference", current("reference")),
      select("Status", "status", facts.CASE_STATUSES, current("status")),
      select("Rank tests by", "method", facts.METHODS, current("method")),
      numberInput("Priority in triage", "priority", current("priority")),
      numberInput("Budget", "budget", current("budget")),
      numberInput("Deadline", "deadline", current("deadline")),
    ),
    checkbox("Rank by information gain for the cost", "per_cost", { checked: details.per_cost }),
  ];

  // Only what the user changed is sent, so that a colleague's change meanwhile is kept.
  async function save(values) {
    const changed = Object.entries(values).filter(([field, value]) => value !== before[field]);
    if (!changed.length) return "Nothing was changed.";
    const data = Object.fromEntries(changed.map(([field, value]) => [field, value ?? null]));
    return act.send({ type: "case.updated", data }, "The settings are saved.");
  }

  const before = valuesOf(ask("Case settings", fields, [["Save", save]]).querySelector("form"));
}

/** Gives the function that stores settings which were worked out from the case as it is now. */
export function saver(live) {
  const act = strictAct(live);
  return (data, success) => act.send({ type: "case.updated", data }, success);
}
