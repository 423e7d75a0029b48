// The ledger, newest first.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { exactTime, plain, words } from "../lib/format.js";
import { answer } from "../ui/answer.js";
import { card, hint, table } from "../ui/layout.js";
import { badge } from "../ui/notices.js";
import { pageButtons } from "../ui/pager.js";
import { resultText } from "./recording.js";

const PAGE = 25;
const TITLES = {
  "case.opened": "Opened the case",
  "case.reassessed": "Assessed again, after an upgrade",
  "case.updated": "Changed the case",
  "finding.recorded": "Recorded",
  "finding.retracted": "Retracted",
  "source.reported": "Recorded a report",
  "source.updated": "Rated a source",
  "test.updated": "Updated a test",
};
const IN_THE_SENTENCE = [
  "node",
  "indicator",
  "test",
  "state",
  "likelihood",
  "inconclusive",
  "event",
  "sender",
  "supersedes",
  "pin",
  "own_only",
  "imported",
];

const meaningOf = (event) => ({ ...event.data, ...event.resolved });

function subjectOf(outline, event) {
  const data = meaningOf(event);
  const node = data.node ?? data.indicator ?? data.test;
  const hasResult = "state" in data || "likelihood" in data || data.inconclusive;
  return (
    node !== undefined &&
    `${outline.label(node)}${hasResult ? `: ${resultText(outline, data)}` : ""}`
  );
}

function whatHappened({ outline, details }, event, page) {
  const data = meaningOf(event);
  const withdrawn =
    event.type === "finding.retracted"
      ? data
      : typeof data.supersedes === "string"
        ? { event: data.supersedes }
        : data.supersedes;
  const target =
    withdrawn &&
    page.find(
      ({ id, sender }) => id === withdrawn.event && sender === (withdrawn.sender ?? event.sender),
    );
  const isInForce = details.findings.some((finding) => finding.version === event.version);
  const rest = {
    ...data,
    revision: data.pin?.revision,
    rename: Object.keys(data.rename ?? {}).length ? data.rename : undefined,
    no_effect: data.no_effect?.map(({ reason }) => reason).join(" "),
    source: data.source && outline.sourceLabel(data.source),
  };
  return [
    h("strong", data.supersedes ? "Corrected" : (TITLES[event.type] ?? event.type)),
    " ",
    subjectOf(outline, event),
    " ",
    ["finding.recorded", "source.reported"].includes(event.type) &&
      (isInForce ? badge("In force", "good") : badge("Withdrawn")),
    withdrawn &&
      h(
        "small",
        "Withdraws ",
        target
          ? `version ${target.version} (${subjectOf(outline, target) || target.type})`
          : `event ${withdrawn.event}`,
      ),
    Object.entries(rest)
      .filter(([field, value]) => !IN_THE_SENTENCE.includes(field) && value !== undefined)
      .map(([field, value]) =>
        h(
          "small",
          `${words(field)}: ${field === "hypothesis" && value ? [value].flat().map(outline.label).join("; ") : plain(value)}`,
        ),
      ),
  ];
}

const who = ({ principal, sender, performed_by }) => [
  principal,
  sender && sender !== principal && h("small", `for ${sender}`),
  performed_by && h("small", `performed by ${performed_by}`),
];

export function trailTab(live, signal) {
  const { element, show } = answer(signal);
  // The newest version on the page; null follows the case as it grows.
  let top = null;

  function update() {
    const { version, head } = live.details;
    const last = top ?? version;
    const after = Math.max(0, last - PAGE);
    const go = (to) => () => {
      top = to < version ? to : null;
      update();
    };
    const draw = ({ items }) => [
      hint(
        "Every event is kept, and chained to the one before. The chain now ends at ",
        h("code", head),
        ".",
      ),
      table(
        "Audit trail",
        [
          ["Version", (event) => event.version, "tight"],
          ["What", (event) => whatHappened(live, event, items)],
          ["Who", who],
          [
            "When",
            (event) => [
              exactTime(event.recorded_at),
              event.occurred_at && h("small", `occurred ${exactTime(event.occurred_at)}`),
            ],
            "tight",
          ],
          [
            "Event",
            (event) => [
              h("code", event.id),
              h("small", "hash ", h("code", { title: event.hash }, event.hash.slice(0, 12))),
            ],
            "minor",
          ],
        ],
        items.toReversed(),
      ),
      pageButtons(
        "events",
        `Versions ${last} to ${after + 1}`,
        last < version && go(last + PAGE),
        after > 0 && go(after),
      ),
    ];
    show(
      `${version} ${last}`,
      (options) => get(`${live.address}/events?after=${after}&limit=${last - after}`, options),
      draw,
    );
  }

  return { element: card("Audit trail", element), update };
}
