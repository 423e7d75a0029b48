// Changing a case's settings, and moving it to a newer revision of its model.

import { h } from "../lib/dom.js";
import { newEventId } from "../lib/events.js";
import { facts } from "../lib/facts.js";
import { ask } from "../ui/dialogs.js";
import { checkbox, input, numberInput, select, valuesOf } from "../ui/forms.js";

export function changeSettings(live) {
  const { details, outline } = live;
  const id = newEventId();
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
    await live.send({
      id,
      type: "case.updated",
      data: Object.fromEntries(changed.map(([field, value]) => [field, value ?? null])),
    });
    return "The settings are saved.";
  }

  const before = valuesOf(ask("Case settings", fields, [["Save", save]]).querySelector("form"));
}

export function moveCase(live, revision) {
  const id = newEventId();
  async function move() {
    try {
      await live.send({ id, type: "case.updated", data: { revision } });
    } catch (error) {
      const misfits = error.body?.findings?.map(({ node }) => live.outline.label(node));
      if (misfits)
        error.message = `These findings would not fit that revision: ${misfits.join("; ")}. Retract them first.`;
      throw error;
    }
    return `The case is now on revision ${revision}.`;
  }
  const text =
    "The findings are kept, and the case is assessed again with the newer model. The audit trail records the move.";
  ask(`Move to revision ${revision}`, h("p", text), [["Move the case", move]]);
}
