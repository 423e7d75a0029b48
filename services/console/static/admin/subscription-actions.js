// What can be done to one subscription.

import { call, post } from "../lib/api.js";
import { caller } from "../lib/caller.js";
import { button, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { ask, revealOnce, tell } from "../ui/dialogs.js";
import { checkbox, input } from "../ui/forms.js";
import { problem, toast } from "../ui/notices.js";
import { subscriptionBody, subscriptionFields } from "./subscriptions.js";

/** For an action that needs no confirming. */
export const atOnce = (act) => () =>
  act().then(toast, (error) => tell("Nothing was done", problem(error)));

/** An admin may stop another's subscription, but not steer it. */
export const isOwn = (subscription) => subscription.principal === caller.principal;

export function subscriptionActions(subscription, address, reload) {
  const isActive = subscription.status === "active";

  async function change(body) {
    await call("PATCH", address, { body });
    reload();
    return "The subscription is changed.";
  }

  async function ping() {
    await post(`${address}/ping`, undefined, { once: true });
    reload();
    return "A test is on its way.";
  }

  async function replay({ since, until, delivered_too }) {
    const { queued } = await post(`${address}/replay`, {
      since: new Date(since),
      until: until && new Date(until),
      delivered_too,
    });
    reload();
    return `${count(queued, "delivery", "deliveries")} queued.`;
  }

  async function rotate() {
    revealOnce("The signing secret", (await post(`${address}/secret`, {}, { once: true })).secret);
  }

  async function remove() {
    await call("DELETE", address);
    location.hash = "#/subscriptions";
    return "The subscription is deleted.";
  }

  const period = () => [
    h(
      "div.pair",
      input("From", "since", { type: "datetime-local", required: true }),
      input("Until (optional)", "until", { type: "datetime-local" }),
    ),
    checkbox("Also those that were delivered", "delivered_too"),
  ];
  const action = (label, onclick) => button(label, onclick, { key: label });
  return [
    isOwn(subscription) && [
      action("Send a test", atOnce(ping)),
      action("Replay a period", () => ask("Replay a period", period(), [["Replay", replay]])),
      action("Edit", () =>
        ask("Edit the subscription", subscriptionFields(subscription), [
          ["Save", (values) => change(subscriptionBody(values))],
        ]),
      ),
      action("New secret", () =>
        ask("Make a new secret?", h("p", "The present one also signs for one more day."), [
          ["Make it", rotate],
        ]),
      ),
    ],
    (isActive || isOwn(subscription)) &&
      button(
        isActive ? "Disable" : "Enable",
        atOnce(() => change({ status: isActive ? "disabled" : "active" })),
        { key: "status" },
      ),
    action("Delete", () =>
      ask(
        "Delete the subscription?",
        h("p", "Its log of deliveries goes too. That cannot be undone."),
        [["Delete", remove, "danger"]],
      ),
    ),
  ];
}
