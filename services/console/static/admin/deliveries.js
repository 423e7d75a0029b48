// One subscription, with its deliveries and their attempts.

import { everyItem, get, post } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { exactTime, figure, words } from "../lib/format.js";
import { person } from "../lib/people.js";
import { path } from "../lib/urls.js";
import { fetched, watched } from "../ui/answer.js";
import { tell } from "../ui/dialogs.js";
import { filters, select } from "../ui/forms.js";
import { actionsColumn, card, link, pageHeading, table, terms } from "../ui/layout.js";
import { listing } from "../ui/listing.js";
import { badge, empty } from "../ui/notices.js";
import { atOnce, isOwn, subscriptionActions, unlessPaused } from "./subscription-actions.js";
import { health, kinds, scope } from "./subscriptions.js";

const STATUSES = { pending: "warning", delivered: "good", failed: "danger", withheld: "plain" };
const ATTEMPT_COLUMNS = [
  ["When", (attempt) => exactTime(attempt.started_at)],
  ["Answer", (attempt) => [attempt.status_code ?? "None", h("small", attempt.error)]],
  ["Took", (attempt) => `${figure(attempt.seconds)} s`, "number"],
];

function showAttempts(signal, address) {
  const draw = (attempts) =>
    attempts.length
      ? table("Attempts", ATTEMPT_COLUMNS, attempts.toReversed())
      : empty("It has not been tried yet", "Look again in a moment.");
  tell(
    "Attempts",
    fetched(signal, (options) => everyItem(`${address}/attempts`, options), draw),
  );
}

export default async function deliveriesPage({ id, signal }) {
  const address = path`/v1/subscriptions/${id}`;
  const subscription = await get(address, { signal });
  const summary = watched(signal);

  function deliveryActions(delivery) {
    const own = address + path`/deliveries/${delivery.id}`;
    async function replay() {
      const found = await post(`${own}/replay`);
      list.reload();
      if (!found.queued)
        throw new Error("It could not be queued: its case is no longer open to you.");
      return unlessPaused(found, "It will be sent again.");
    }
    return [
      button("Attempts", () => showAttempts(signal, own), {
        class: "small",
        key: `attempts ${delivery.id}`,
      }),
      isOwn(subscription) &&
        button("Replay", atOnce(replay), { class: "small", key: `replay ${delivery.id}` }),
    ];
  }

  const columns = [
    ["Change", (each) => [words(each.type), h("small", exactTime(each.created_at))]],
    [
      "Case",
      (each) =>
        each.case && [
          link(path`#/cases/${each.case}`, each.case),
          h("small", `version ${each.version}`),
        ],
    ],
    [
      "Status",
      (each) => [
        badge(words(each.status), STATUSES[each.status]),
        each.next_attempt_at && h("small", `next try ${exactTime(each.next_attempt_at)}`),
      ],
    ],
    ["Tries", (each) => each.attempts, "number"],
    actionsColumn(deliveryActions),
  ];
  const list = listing(signal, {
    what: "deliveries",
    draw: (items) => table("Deliveries", columns, items),
    none: () =>
      empty(
        "There are no such deliveries",
        "They appear when a case changes, or when you send a test.",
      ),
  });

  function drawSummary(found) {
    const about = terms([
      ["Health", health(found)],
      ["Follows", [scope(found), h("small", kinds(found))]],
      ["Owner", person(found.principal)],
    ]);
    return [
      pageHeading(found.description || "Subscription", found.url),
      h("section.card", about, h("div.actions", subscriptionActions(found, address, reload))),
    ];
  }

  function reload() {
    summary.show(Symbol(), (options) => get(address, options), drawSummary);
    list.reload();
  }

  const load = (values) => list.load(`${address}/deliveries`, values);
  const filter = filters(
    "Deliveries",
    select("Status", "status", [["", "Any"], ...Object.keys(STATUSES)]),
    load,
  );
  await summary.show(Symbol(), (options) => get(address, options), drawSummary);
  load();
  return {
    title: "Subscription",
    element: h("div.stack", summary.element, card("Deliveries", filter, list.element)),
  };
}
