// The one probability on which each result's effect is shown.
//
// An assessment has outcomes only for its first hypothesis. Where a case weighs several, the
// advised test may bear on another, whose outcomes are then asked for as a what-if.

import { post } from "../lib/api.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { select } from "../ui/forms.js";
import { problem } from "../ui/notices.js";

/** Of several hypotheses, the one on which a ranked test scores highest. */
export function bearsMostOn(entry) {
  const scores = Object.entries(entry?.scores ?? {}).filter(([, score]) => score);
  return scores.sort(([, one], [, other]) => Math.abs(other) - Math.abs(one))[0]?.[0];
}

export class Focus {
  /** Lets the user choose the hypothesis, and says if its outcomes could not be had. */
  element = h("div.stack");
  /** Each open test's outcomes. Null while they are awaited. */
  outcomes = null;
  #chosen;
  #asking;
  #hasChanged = changeDetector();

  constructor(live, signal, redraw) {
    Object.assign(this, { live, signal, redraw });
  }

  get claim() {
    return this.live.outline.claim(this.hypothesis, this.state);
  }

  update() {
    const { assessment, outline } = this.live;
    if (!this.#hasChanged(assessment, this.#chosen)) return;
    this.#asking?.abort();
    this.outcomes = null;
    if (assessment?.status !== "ok") return;
    const { hypotheses = [], ranking, advice } = assessment;
    const advised = bearsMostOn(ranking.find(({ test }) => test === advice.test));
    this.hypothesis = hypotheses.includes(this.#chosen)
      ? this.#chosen
      : (advised ?? assessment.hypothesis);
    this.posterior = assessment.posteriors[this.hypothesis];
    const { positive, states } = outline.nodes.get(this.hypothesis);
    this.state =
      positive ??
      states.reduce((best, state) => (this.posterior[state] > this.posterior[best] ? state : best));

    const onchange = (event) => {
      this.#chosen = event.target.value;
      this.redraw();
    };
    const options = { value: this.hypothesis, key: "focus", onchange };
    fill(
      this.element,
      hypotheses.length > 0 &&
        select("Show each result's effect on", "", outline.options(hypotheses), options),
    );
    if (this.hypothesis === assessment.hypothesis) this.#take(assessment);
    else this.#ask();
  }

  #take({ ranking }) {
    this.outcomes = new Map(ranking.map((entry) => [entry.test, entry.outcomes]));
  }

  async #ask() {
    const { live, hypothesis } = this;
    this.#asking = new AbortController();
    const signal = AbortSignal.any([this.signal, this.#asking.signal]);
    try {
      const found = await post(
        `${live.address}/what-if`,
        { ...live.questionAnswered, hypothesis },
        { signal },
      );
      this.#take(found);
      this.redraw();
    } catch (error) {
      const retry = () => {
        this.#hasChanged = changeDetector();
        this.redraw();
      };
      if (!signal.aborted)
        this.element.append(problem(error, "The results' effects could not be worked out", retry));
    }
  }
}
