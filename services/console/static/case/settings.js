// Changing a case's settings, and moving it to a newer revision of its model.

import { h } from "../lib/dom.js";
import { newEventId } from "../lib/events.js";
import { facts } from "../lib/facts.js";
import { loadOutline } from "../lib/outline.js";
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
    const data = Object.fromEntries(changed.map(([field, value]) => [field, value ?? null]));
    return live.send({ id, type: "case.updated", data }, "The settings are saved.");
  }

  const before = valuesOf(ask("Case settings", fields, [["Save", save]]).querySelector("form"));
}

export function moveCase(live, revision) {
  const id = newEventId();
  const questions = h("div.stack");
  const stranded = [];

  /** The service names the nodes that it cannot carry over by itself. */
  async function askAbout(nodes) {
    const next = await loadOutline(live.details.model, revision);
    const options = [["", "Nothing: let it go"], ...next.options([...next.nodes.keys()])];
    for (const node of new Set(nodes.filter((each) => !stranded.includes(each)))) {
      const label = `What does “${live.outline.label(node)}” become?`;
      questions.append(select(label, `node-${stranded.push(node) - 1}`, options));
    }
  }

  async function move(values) {
    const rename = Object.fromEntries(stranded.map((node, at) => [node, values[`node-${at}`] ?? null]));
    const data = { revision, rename: stranded.length ? rename : undefined };
    try {
      return await live.send(
        { id, type: "case.updated", data },
        `The case is now on revision ${revision}.`,
      );
    } catch (error) {
      const { findings, nodes = findings?.map(({ node }) => node) } = error.body ?? {};
      if (!nodes) throw error;
      const labels = [...new Set(nodes)].map(live.outline.label).join("; ");
      await askAbout(nodes.filter((node) => live.outline.nodes.has(node)));
      error.message = findings
        ? `These findings would not fit that revision: ${labels}. Say what each becomes, or retract them first.`
        : `What the case holds about these would be lost: ${labels}. Say what each becomes.`;
      throw error;
    }
  }
  const text =
    "The findings are kept, and the case is assessed again with the newer model. The audit trail records the move.";
  ask(`Move to revision ${revision}`, [h("p", text), questions], [["Move the case", move]]);
}
