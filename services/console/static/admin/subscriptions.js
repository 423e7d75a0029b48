// Webhook subscriptions.

import { post } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { facts } from "../lib/facts.js";
import { exactTime, time, words } from "../lib/format.js";
import { person } from "../lib/people.js";
import { path } from "../lib/urls.js";
import { ask, revealOnce } from "../ui/dialogs.js";
import { checkbox, input, select, slugInput } from "../ui/forms.js";
import { link, pageHeading, table } from "../ui/layout.js";
import { listing } from "../ui/listing.js";
import { badge, empty } from "../ui/notices.js";

export function health({ status, failing_since, paused_until, disabled_by, disabled_reason }) {
  if (status === "disabled") {
    const why = disabled_by
      ? ["By an admin, ", person(disabled_by), ". Only an admin may enable it."]
      : disabled_reason;
    return [badge("Disabled", "danger"), h("small", why)];
  }
  if (paused_until)
    return [
      badge("Paused", "warning"),
      h("small", `The receiver asked to be left until ${exactTime(paused_until)}.`),
    ];
  return failing_since
    ? [badge("Failing", "warning"), h("small", `since ${time(failing_since)}`)]
    : badge("Active", "good");
}

export const scope = (subscription) =>
  subscription.case ? link(path`#/cases/${subscription.case}`, subscription.case) : "Every case";
const ALWAYS_SENT = "case.erased";
const isSent = (name, types) => name === ALWAYS_SENT || types.includes(name);
export function kinds({ types }) {
  const sent = facts.CHANGE_TYPES.filter((name) => isSent(name, types));
  return sent.length === facts.CHANGE_TYPES.length ? "Every change" : sent.map(words).join(", ");
}

/** The fields of a new subscription, or of one that is being changed. */
export function subscriptionFields(given = { types: facts.CHANGE_TYPES }) {
  const type = (name) =>
    checkbox(words(name), name, {
      checked: isSent(name, given.types),
      disabled: name === ALWAYS_SENT,
    });
  return [
    input("Address", "url", {
      type: "url",
      required: true,
      value: given.url,
      hint: "Where changes are sent, over HTTPS.",
    }),
    input("Description (optional)", "description", { value: given.description }),
    !given.id &&
      slugInput("Case id (optional)", "case", {
        required: false,
        hint: "Leave it empty for every case that you may see.",
      }),
    h("fieldset.inline", h("legend", "Changes"), facts.CHANGE_TYPES.map(type)),
    select(
      "Content",
      "payload",
      [
        ["full", "Posteriors and advice"],
        ["ids", "Only the case and its version"],
      ],
      { value: given.payload },
    ),
  ];
}

export function subscriptionBody(values) {
  return {
    url: values.url,
    description: values.description ?? "",
    case: values.case,
    payload: values.payload,
    types: facts.CHANGE_TYPES.filter((name) => values[name]),
  };
}

const COLUMNS = [
  [
    "Subscription",
    (each) => [
      link(path`#/subscriptions/${each.id}`, each.description || each.url),
      h("small", each.description && each.url),
    ],
  ],
  ["Follows", (each) => [scope(each), h("small", kinds(each))]],
  ["Owner", (each) => person(each.principal)],
  ["Health", health],
];

export default function subscriptionsPage({ signal }) {
  const list = listing(signal, {
    what: "subscriptions",
    draw: (items) => table("Subscriptions", COLUMNS, items),
    none: () =>
      empty(
        "There are no subscriptions",
        "Choose “New subscription” to have changes sent to another system.",
      ),
  });
  async function send(values) {
    const { secret } = await post("/v1/subscriptions", subscriptionBody(values), { once: true });
    list.reload();
    revealOnce("The signing secret", secret);
  }
  const create = () => ask("New subscription", subscriptionFields(), [["Subscribe", send]]);
  list.load("/v1/subscriptions");
  const heading = pageHeading(
    "Subscriptions",
    "Webhooks that tell other systems when a case changes.",
    button("New subscription", create, { class: "primary" }),
  );
  return { title: "Subscriptions", element: [heading, h("section.card", list.element)] };
}
