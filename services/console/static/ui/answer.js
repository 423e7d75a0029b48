// A place for something that has to be fetched: it shows loading, the answer, or what went wrong.

import { fill, h } from "../lib/dom.js";
import { loading, problem } from "./notices.js";

/** `ask` takes a call's options, and `draw` its answer. A new question cancels the one before. */
export function answer(signal, waiting = "Loading…") {
  const element = h("div.stack");
  let asked, latest, hasAnswer;

  async function show(key, ask, draw) {
    if (key === asked) return;
    asked = key;
    latest?.abort();
    latest = new AbortController();
    const own = AbortSignal.any([signal, latest.signal]);
    const onProgress = (share) => {
      hasAnswer = false;
      element.classList.remove("stale");
      fill(element, loading(waiting), h("progress", { value: share, "aria-label": "Progress" }));
    };
    if (hasAnswer) element.classList.add("stale");
    else fill(element, loading(waiting));
    try {
      const found = await ask({ signal: own, onProgress });
      own.throwIfAborted();
      fill(element, draw(found));
      hasAnswer = true;
    } catch (error) {
      if (own.aborted) return;
      hasAnswer = false;
      fill(
        element,
        problem(error, "This could not be shown", () => show(Symbol(), ask, draw)),
      );
    }
    element.classList.remove("stale");
  }

  return { element, show };
}

export function fetched(signal, ask, draw, waiting) {
  const { element, show } = answer(signal, waiting);
  show(Symbol(), ask, draw);
  return element;
}
