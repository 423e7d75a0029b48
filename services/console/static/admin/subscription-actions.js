// What can be done to one subscription.

import { call, post } from "../lib/api.js";
import { caller, may } from "../lib/caller.js";
import { button, h } from "../lib/dom.js";
import { count, exactTime } from "../lib/format.js";
import { ask, revealOnce, tell } from "../ui/dialogs.js";
import { checkbox, input, valuesOf } from "../ui/forms.js";
import { problem, toast } from "../ui/notices.js";
import { subscriptionBody, subscriptionFields } from "./subscriptions.js";

/** For an action that needs no confirming. */
export const atOnce = (act) => () =>
  act().then(
    (said) => said && toast(said),
    (error) => tell("Not done", problem(error)),
  );

/** Gives back `success`, unless what was queued has to wait; then it says so. */
export function unlessPaused({ paused_until: until }, success) {
  if (!until) return success;
  const text = `The receiver has asked to be left alone until ${exactTime(until)}. Nothing is sent before then.`;
  tell("Queued, but not sent yet", h("p", text));
}

/** An admin may stop another's subscription, but not steer it. */
export const isOwn = (subscription) => subscription.principal === caller.principal;

export function subscriptionActions(subscription, address, reload) {
  const isActive = subscription.status === "active";

  async function change(body) {
    await call("PATCH", address, { body });
    reload();
    return body.status ? `The subscription is ${body.status}.` : "The subscription is changed.";
  }

  // Only what the user changed is sent, so that a change from elsewhere meanwhile is kept.
  function edit() {
    const isChanged = ([field, value]) => String(value) !== String(before[field]);
    const save = (values) =>
      change(Object.fromEntries(Object.entries(subscriptionBody(values)).filter(isChanged)));
    const dialog = ask("Edit the subscription", subscriptionFields(subscription), [["Save", save]]);
    const before = subscriptionBody(valuesOf(dialog.querySelector("form")));
  }

  async function ping() {
    const found = await post(`${address}/ping`, undefined, { once: true });
    reload();
    return unlessPaused(found, "A test is on its way.");
  }

  async function replay({ since, until, delivered_too }) {
    const found = await post(`${address}/replay`, {
      since: new Date(since),
      until: until && new Date(until),
      delivered_too,
    });
    reload();
    if (!found.queued) return "That period has nothing to send.";
    return unlessPaused(found, `${count(found.queued, "delivery", "deliveries")} queued.`);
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
      isActive && action("Send a test", atOnce(ping)),
      isActive &&
        action("Replay a period", () => ask("Replay a period", period(), [["Replay", replay]])),
      action("Edit", edit),
      action("New secret", () =>
        ask("Make a new secret?", h("p", "The present one also signs for one more day."), [
          ["Make it", rotate],
        ]),
      ),
    ],
    (isActive || (subscription.disabled_by ? may("manage_keys") : isOwn(subscription))) &&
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
