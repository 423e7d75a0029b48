// Whose probability each result's effect is shown on: by default, whoever it moves most.
//
// An assessment has outcomes only for its first hypothesis. Where a case weighs several, those of
// the others are asked for as what-ifs, when a test on the screen bears on them.

import { post } from "../lib/api.js";
import { changeDetector, fill, h } from "../lib/dom.js";
import { select } from "../ui/forms.js";
import { problem } from "../ui/notices.js";

// Each costs a job.
const MOST_COMPARED = 3;
const MOST_OFFERED = 200;

/** The hypotheses on which a ranked test scores, highest first. */
function bearingOf(entry) {
  const scores = Object.entries(entry?.scores ?? {}).filter(([, score]) => score);
  return scores.sort(([, one], [, other]) => Math.abs(other) - Math.abs(one)).map(([id]) => id);
}

/** Of two that move equally, as the only two states do, the one that rises is the news. */
const movement = ({ before, after, state }) => {
  const change = after ? after[state] - before[state] : 0;
  return Math.abs(change) * (change > 0 ? 1 + 1e-9 : 1);
};

export class Focus {
  /** Lets the user choose, and says if the outcomes could not be had. */
  element = h("div.stack");
  /** The [hypothesis, state] that everything is shown on; null for whoever moves most. */
  claim = null;
  #chosen = "";
  #outcomes;
  #asking;
  #trouble = h("div");
  #hasChanged = changeDetector();

  /** With `needsOne`, there is always a `claim`. */
  constructor(live, signal, redraw, { needsOne = false } = {}) {
    Object.assign(this, { live, signal, redraw, needsOne });
  }

  get label() {
    return this.claim && this.live.outline.claim(...this.claim);
  }

  #claimsOn = (hypothesis) => {
    const { positive, states } = this.live.outline.nodes.get(hypothesis);
    return (positive ? [positive] : states).map((state) => [hypothesis, state]);
  };

  update() {
    const { assessment, outline } = this.live;
    if (this.#hasChanged(assessment)) this.#startAfresh();
    if (assessment?.status !== "ok") return;
    const { hypothesis, hypotheses = [hypothesis], posteriors, ranking, advice } = assessment;
    const probability = ([node, state]) => posteriors[node][state];
    const byProbability = (one, other) => probability(other) - probability(one);
    const claims = hypotheses.flatMap(this.#claimsOn);
    const [advised = hypothesis] = bearingOf(ranking.find(({ test }) => test === advice.test));
    const [likeliest] = this.#claimsOn(advised).sort(byProbability);
    this.claim =
      claims.find((each) => JSON.stringify(each) === this.#chosen) ??
      (this.needsOne || claims.length === 1 ? likeliest : null);
    if (this.element.childNodes.length) return;

    const onchange = (event) => {
      this.#chosen = event.target.value;
      this.redraw();
    };
    const offered = claims.length > MOST_OFFERED ? claims.sort(byProbability) : claims;
    const options = [
      ...(this.needsOne ? [] : [["", "Whoever it moves most"]]),
      ...offered
        .slice(0, MOST_OFFERED)
        .map((each) => [JSON.stringify(each), outline.claim(...each)]),
    ];
    const value = this.claim ? JSON.stringify(this.claim) : "";
    const chooser = select("Show each result's effect on", "", options, { value, onchange });
    fill(this.element, claims.length > 1 && [chooser, this.#trouble]);
  }

  #startAfresh() {
    const { assessment } = this.live;
    this.#asking?.abort();
    this.#asking = new AbortController();
    this.#outcomes = new Map();
    fill(this.element);
    fill(this.#trouble);
    if (assessment?.status === "ok") this.#take(assessment.hypothesis, assessment);
  }

  #take(hypothesis, { ranking }) {
    this.#outcomes.set(hypothesis, new Map(ranking.map((entry) => [entry.test, entry.outcomes])));
  }

  /** Each open test's outcomes for one hypothesis. Null while they are awaited. */
  outcomesOn(hypothesis) {
    if (!this.#outcomes.has(hypothesis)) this.#ask(hypothesis);
    return this.#outcomes.get(hypothesis);
  }

  /** For each result: the `chances` of all, and the `node` and `state` moved, `before` and `after`. */
  effectsOf(entry) {
    const { hypothesis, posteriors } = this.live.assessment;
    const bearing = this.claim ? [this.claim[0]] : bearingOf(entry).slice(0, MOST_COMPARED);
    const nodes = bearing.length ? bearing : [hypothesis];
    const found = new Map(nodes.map((node) => [node, this.outcomesOn(node)?.get(entry.test)]));
    if (![...found.values()].every(Boolean)) return null;
    const outcomes = Object.entries(found.get(nodes[0]));
    const chances = Object.fromEntries(
      outcomes.map(([each, { probability }]) => [each, probability]),
    );
    const claims = this.claim ? [this.claim] : nodes.flatMap(this.#claimsOn);
    return (result) =>
      claims
        .map(([node, state]) => {
          const after = found.get(node)[result].posterior;
          return { chances, node, state, before: posteriors[node], after };
        })
        .reduce((most, each) => (movement(each) > movement(most) ? each : most));
  }

  async #ask(hypothesis) {
    const { live } = this;
    const signal = AbortSignal.any([this.signal, this.#asking.signal]);
    this.#outcomes.set(hypothesis, null);
    try {
      const body = { ...live.questionAnswered, hypothesis };
      this.#take(hypothesis, await post(`${live.address}/what-if`, body, { signal }));
      this.redraw();
    } catch (error) {
      const retry = () => {
        this.#startAfresh();
        this.redraw();
      };
      if (!signal.aborted)
        fill(this.#trouble, problem(error, "The results' effects could not be worked out", retry));
    }
  }
}
