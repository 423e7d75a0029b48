// What sources have said of an indicator, and how reliable they are.

import { may } from "../lib/caller.js";
import { button, changeDetector, h } from "../lib/dom.js";
import { newEventId } from "../lib/events.js";
import { percent } from "../lib/format.js";
import { ask } from "../ui/dialogs.js";
import { input, select } from "../ui/forms.js";
import { hint } from "../ui/layout.js";
import { findingActions } from "./findings.js";
import { subject } from "./recording.js";

const HOW = "Like 80%, 0.8, 4 in 5 or “likely”.";

/** The fields for a source's reliability on one indicator, and how to read them. */
function reliability({ states, positive }, required) {
  const field = (name, said, real) => input(`Says ${said} when it is ${real}`, name, { required });
  if (states.length === 2 && positive !== null) {
    const other = states.find((state) => state !== positive);
    return {
      fields: h(
        "div.pair",
        field("true_positive", positive, positive),
        field("false_positive", positive, other),
      ),
      read: ({ true_positive, false_positive }) =>
        (true_positive || false_positive) && { true_positive, false_positive },
    };
  }
  const rowsOf = (values) =>
    states.map((real, row) => [
      real,
      states.map((_, column) => values[`says-${row}-${column}`] ?? ""),
    ]);
  return {
    fields: h(
      "div.pair",
      states.map((real, row) =>
        states.map((said, column) => field(`says-${row}-${column}`, said, real)),
      ),
    ),
    read: (values) =>
      rowsOf(values).some(([, row]) => row.some(Boolean)) && {
        says: Object.fromEntries(rowsOf(values)),
      },
  };
}

export function addReport(live, indicator) {
  const { outline } = live;
  const [reportId, ratesDiffer] = [newEventId(), changeDetector()];
  let ratesId;
  const known = [
    ...new Set([...outline.sources.keys(), ...live.reports.map((report) => report.source)]),
  ];
  const rates = reliability(outline.nodes.get(indicator), false);

  async function send(values) {
    const source = known.find((id) => outline.sourceLabel(id) === values.source) ?? values.source;
    const given = rates.read(values);
    // The rates may have been stored by a try whose report was then refused.
    if (ratesDiffer(source, JSON.stringify(given))) ratesId = newEventId();
    if (given)
      await live.send({
        id: ratesId,
        type: "source.updated",
        data: { source, indicator, ...given },
      });
    try {
      await live.send({
        id: reportId,
        type: "source.reported",
        data: { source, indicator, state: values.state, note: values.note },
      });
    } catch (error) {
      const isUnrated =
        error.body?.errors?.[0]?.pointer === "#/data/source" && !given && values.source;
      throw isUnrated
        ? new Error(
            `Nothing says how reliable “${values.source}” is on this indicator. Fill in its reliability.`,
          )
        : error;
    }
    return `Recorded what ${values.source} said.`;
  }

  const fields = [
    subject(live, indicator),
    input("Source", "source", {
      required: true,
      list: "known-sources",
      hint: "Choose one, or name a new one by its role. A name here can never be withheld.",
    }),
    h(
      "datalist",
      { id: "known-sources" },
      known.map((id) => h("option", { value: outline.sourceLabel(id) })),
    ),
    select(
      "What it said",
      "state",
      [["", "Choose"], ...outline.states(indicator).map((state) => [state, state])],
      { required: true },
    ),
    h(
      "fieldset",
      h("legend", "Its reliability on this indicator"),
      hint(`${HOW} Leave empty to keep what is known of it.`),
      rates.fields,
    ),
    input("Note (optional)", "note"),
  ];
  ask("Add a source's report", fields, [["Record the report", send]]);
}

function rateSource(live, { source, node }) {
  const id = newEventId();
  const rates = reliability(live.outline.nodes.get(node), true);
  async function send(values) {
    const data = { source, indicator: node, ...rates.read(values), reason: values.reason };
    return live.send({ id, type: "source.updated", data }, "The source's report is weighed again.");
  }
  const fields = [
    subject(live, node),
    hint(HOW),
    rates.fields,
    input("Reason (optional)", "reason"),
  ];
  ask(`Reliability of ${live.outline.sourceLabel(source)}`, fields, [["Save", send]]);
}

export function reportList(live, findings) {
  const { outline } = live;
  const item = (finding) => {
    const { likelihood } =
      live.reports.find(
        ({ event, sender }) => event === finding.event && sender === finding.sender,
      ) ?? {};
    const rates =
      likelihood &&
      outline.states(finding.node).map((state) => `${percent(likelihood[state])} if ${state}`);
    const mayRate = may("manage_cases") && !live.supposed;
    const rate = button("Reliability", () => rateSource(live, finding), {
      class: "small",
      key: `rate ${finding.event}`,
    });
    return h(
      "li",
      h(
        "div",
        `${outline.sourceLabel(finding.source)} says `,
        h("strong", finding.state),
        rates && h("small", `Chance of saying so: ${rates.join(", ")}`),
      ),
      h("div.actions", mayRate && rate, findingActions(live, finding, "reports")),
    );
  };
  return findings.length > 0 && h("ul.rows.reports", findings.map(item));
}
