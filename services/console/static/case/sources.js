// What sources have said of an indicator, and how reliable they are.

import { may } from "../lib/caller.js";
import { button, h } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { HOW, reliability } from "../models/reliability.js";
import { ask } from "../ui/dialogs.js";
import { input, select } from "../ui/forms.js";
import { hint } from "../ui/layout.js";
import { Act } from "./act.js";
import { findingActions } from "./findings.js";
import { subject } from "./recording.js";

export function addReport(live, indicator) {
  const { outline } = live;
  const [report, rating] = [new Act(live), new Act(live)];
  let rated;
  const known = [
    ...new Set([...outline.sources.keys(), ...live.reports.map((report) => report.source)]),
  ];
  const rates = reliability(outline.nodes.get(indicator));

  async function send(values) {
    const source = known.find((id) => outline.sourceLabel(id) === values.source) ?? values.source;
    const given = rates.read(values);
    // The rates may have been stored by a try whose report was then refused.
    const data = { source, indicator, ...given };
    if (given && rated !== JSON.stringify(data)) {
      await rating.send({ type: "source.updated", data });
      rated = JSON.stringify(data);
    }
    const said = { source, indicator, state: values.state, note: values.note };
    return report
      .send({ type: "source.reported", data: said }, `Recorded what ${values.source} said.`)
      .catch((error) => {
        if (rated) error.title = "Its reliability is stored, and counts. Its report is not";
        throw error;
      });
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
  const act = new Act(live);
  const rates = reliability(live.outline.nodes.get(node), { required: true });
  async function send(values) {
    const data = { source, indicator: node, ...rates.read(values), reason: values.reason };
    return act.send({ type: "source.updated", data }, "The source's report is weighed again.");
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
