// Events for a case's ledger.

import { post } from "./api.js";
import { path } from "./urls.js";

/** One for each thing that the user means to do, however many times it has to be sent. */
export function newEventId() {
  const random = crypto.getRandomValues(new Uint32Array(3));
  return `console-${Array.from(random, (part) => part.toString(36)).join("")}`;
}

export async function sendEvent(caseId, event) {
  try {
    return await post(path`/v1/cases/${caseId}/events`, event);
  } catch (error) {
    if (error.isPassing) {
      error.advice =
        "This may or may not have been stored. Send it again from here: it cannot be stored twice.";
    }
    throw error;
  }
}
