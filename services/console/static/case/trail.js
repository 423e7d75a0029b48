// The ledger in words, newest first.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { exactTime } from "../lib/format.js";
import { placeIn, rememberPlace } from "../lib/urls.js";
import { answer } from "../ui/answer.js";
import { card, hint, table } from "../ui/layout.js";
import { badge } from "../ui/notices.js";
import { pageButtons } from "../ui/pager.js";

const PAGE = 25;

export const whatHappened = ({ title, subject, in_force: isInForce, details }) => [
  h("strong", title),
  " ",
  subject,
  " ",
  isInForce !== null && (isInForce ? badge("In force", "good") : badge("Withdrawn")),
  details.map((line) => h("small", line)),
];

const COLUMNS = [
  ["Version", (entry) => entry.version, "tight counter"],
  ["What", whatHappened],
  ["Who", ({ by, sender }) => [by, sender && h("small", `for ${sender}`)]],
  [
    "When",
    (entry) => [
      exactTime(entry.recorded_at),
      entry.occurred_at && h("small", `occurred ${exactTime(entry.occurred_at)}`),
    ],
    "tight",
  ],
  [
    "Hash",
    ({ id, hash }) => h("code", { title: `${hash}, of the event ${id}` }, hash.slice(0, 12)),
    "tight minor",
  ],
];

export function trailTab(live, signal) {
  const { element, show } = answer(signal);
  // The newest version on the page; with none, it follows the case as it grows.
  let top = placeIn("events");

  function update() {
    const { version, head } = live.details;
    const last = top ?? version;
    const after = Math.max(0, last - PAGE);
    const go = (to) => () => {
      rememberPlace("events", (top = to < version ? to : null));
      update();
    };
    const draw = ({ items }) => [
      hint(
        "Every event is kept, and chained to the one before. The chain now ends at ",
        h("code", head),
        ".",
      ),
      table("Audit trail", COLUMNS, items.toReversed()),
      pageButtons(
        "events",
        `Versions ${last} to ${after + 1}`,
        last < version && go(last + PAGE),
        after > 0 && go(after),
      ),
    ];
    show(
      `${version} ${last}`,
      (options) => get(`${live.address}/trail?after=${after}&limit=${last - after}`, options),
      draw,
    );
  }

  return { element: card("Audit trail", element), update };
}
