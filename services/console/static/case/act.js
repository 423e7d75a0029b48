// One thing that the user means to do to a case, as they saw it when they began.

import { get } from "../lib/api.js";
import { may } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { newEventId, sendEvent } from "../lib/events.js";
import { time } from "../lib/format.js";
import { said } from "../lib/messages.js";
import { tell } from "../ui/dialogs.js";
import { whatHappened } from "./trail.js";

async function eventList({ address }, versions) {
  const pages = await Promise.all(
    versions.map((version) => get(`${address}/trail?after=${version - 1}&limit=1`)),
  );
  const item = ({ items: [entry] }) =>
    h("li", h("div", whatHappened(entry), h("small", `${entry.by}, ${time(entry.recorded_at)}`)));
  return h("ul.rows", pages.map(item));
}

/** It keeps one event id until that is stored, so sending twice stores once. */
export class Act {
  mayBeStored = false;
  #id = newEventId();

  /**
   * `live` is a live case, or a reporter's worksheet. Once others have changed what this acts on,
   * `stillApplies` is asked of the case's new details whether the user may go ahead even so.
   */
  constructor(live, stillApplies = () => true) {
    Object.assign(this, { live, stillApplies, seen: live.details });
    this.seenVersion = live.details.version;
  }

  /** Gives back `success`, unless the event changed less than was meant; then it says why. */
  async send(event, success) {
    let receipt;
    try {
      const sent = { id: this.#id, seen_version: this.seenVersion, ...event };
      receipt = await sendEvent(this.live.id, sent);
    } catch (error) {
      this.mayBeStored ||= error.isPassing;
      if (error.body?.versions) await this.#explain(error);
      throw error;
    }
    [this.#id, this.seenVersion, this.mayBeStored] = [newEventId(), receipt.version, false];
    this.live.learnOf(receipt.version);
    if (!receipt.no_effect) return success;
    const reasons = receipt.no_effect.map((part) => h("p", said(part, this.live.outline)));
    tell("Stored, but not all of it took effect", reasons);
  }

  async #explain(error) {
    const { live, seen } = this;
    const { versions } = error.body;
    live.learnOf(versions.at(-1));
    const [now, events] = await Promise.all([
      live.fetchDetails(),
      may("read") && eventList(live, versions),
    ]);
    error.more = events;
    if (error.code === "event-id-used") {
      const advice = "To change what was stored, start from it as it now stands.";
      return Object.assign(error, { title: "Already stored", isFinal: true, advice });
    }
    const hasMoved = now.model !== seen.model || now.revision !== seen.revision;
    error.title = "This has changed";
    error.isFinal = hasMoved || !this.stillApplies(now);
    error.advice = error.isFinal
      ? "Look at it as it now stands, and start again from there."
      : "If you still mean it, send it again.";
    if (!error.isFinal) this.seenVersion = versions.at(-1);
  }
}

/** For one that was worked out from what the user saw, and so cannot simply be sent again. */
export const strictAct = (live) => new Act(live, () => false);
