// A place for something that has to be fetched: it shows loading, the answer, or what went wrong.

import { fill, h } from "../lib/dom.js";
import { QUIETLY, onPulse } from "../lib/pulse.js";
import { loading, outOfTouch, problem } from "./notices.js";

/** `ask` takes a call's options, and `draw` its answer. A new question cancels the one before. */
export function answer(signal, waiting = "Loading…", isWatched = false) {
  const element = h("div.stack.answer");
  let latest;

  async function show(key, ask, draw) {
    if (key === latest?.key) return;
    const hadAnswer = latest?.hasAnswer;
    latest?.life.abort();
    const question = (latest = {
      key,
      ask,
      draw,
      life: new AbortController(),
      hasAnswer: hadAnswer,
    });
    const onProgress = (share) => {
      question.hasAnswer = false;
      element.classList.remove("stale");
      fill(element, loading(waiting), h("progress", { value: share, "aria-label": "Progress" }));
    };
    if (hadAnswer) element.classList.add("stale");
    else fill(element, loading(waiting));
    await settle(question, { onProgress });
  }

  async function settle(question, options) {
    const own = AbortSignal.any([signal, question.life.signal]);
    try {
      const found = await question.ask({ ...options, signal: own });
      own.throwIfAborted();
      // Redrawing what has not changed could swallow a click that is under way.
      const text = isWatched ? JSON.stringify(found) : Symbol();
      if (text !== question.drawn) fill(element, question.draw(found));
      Object.assign(question, { hasAnswer: true, drawn: text });
      element.classList.remove("stale");
    } catch (error) {
      if (own.aborted) return;
      const keeps = options === QUIETLY && error.isPassing && question.hasAnswer;
      if (keeps && question.drawn) element.prepend(outOfTouch(error));
      if (!keeps) {
        const retry = () => show(Symbol(), question.ask, question.draw);
        fill(element, problem(error, "This could not be shown", retry));
      }
      Object.assign(question, { hasAnswer: keeps, drawn: null });
      element.classList.toggle("stale", keeps);
    }
    question.isSettled = true;
  }

  if (isWatched) onPulse(signal, () => latest?.isSettled && settle(latest, QUIETLY));
  return { element, show };
}

/** An answer that others may change, so it is asked for again on each beat. */
export const watched = (signal) => answer(signal, undefined, true);

export function fetched(signal, ask, draw, waiting) {
  const { element, show } = answer(signal, waiting);
  show(Symbol(), ask, draw);
  return element;
}
