// One case, kept up to date, with whatever the user is supposing of it.
//
// The stream brings each assessment at once, but is silent about an event that has yet to be
// assessed, and about its own death. So the case's version is also polled.

import { get, post } from "../lib/api.js";
import { loadOutline } from "../lib/outline.js";
import { QUIETLY } from "../lib/pulse.js";
import { path } from "../lib/urls.js";

const POLL_SECONDS = 3;
const GONE = [403, 404, 410];

export class LiveCase {
  details = null;
  outline = null;
  /** The sources' reports, with their weights. */
  reports = [];
  /** The newest published assessment, if it is of the model that the case now has. */
  stored = null;
  /** In what-if mode, each supposed result by its node; null leaves the node's findings out. */
  supposed = null;
  /** The labels of what was supposed until the case moved, and then no longer fitted. */
  unsupposed = [];
  /** Why the service cannot be heard, and why the what-if has no answer. */
  trouble = null;
  whatIfTrouble = null;
  onchange = () => {};

  #signal;
  #newestVersion = 0;
  #isChecked = true;
  #stream = null;
  #streamed = null;
  #published = null;
  #imagined = null;
  #imagining = null;
  #isWoken = false;
  #endNap = () => {};

  constructor(id, signal) {
    Object.assign(this, { id, address: path`/v1/cases/${id}` });
    this.#signal = signal;
  }

  async start() {
    await this.#catchUp({ signal: this.#signal });
    const onVisibility = () => {
      this.#isChecked = false;
      this.onchange();
      this.#wake();
    };
    document.addEventListener("visibilitychange", onVisibility, { signal: this.#signal });
    this.#signal.addEventListener("abort", () => this.#wake());
    this.#follow();
  }

  get isGone() {
    return GONE.includes(this.trouble?.status);
  }

  get assessment() {
    return (this.supposed?.size && this.#fitting(this.#imagined?.assessment)) || this.stored;
  }

  /** The body that asks a job about the case as it is on the screen. */
  get question() {
    const findings = this.supposed?.size ? Object.fromEntries(this.supposed) : undefined;
    return { version: this.details.version, findings };
  }

  /** The same for the assessment on the screen, which may be behind. */
  get questionAnswered() {
    return this.assessment === this.stored
      ? { version: this.stored.version }
      : JSON.parse(this.#imagined.key);
  }

  get questionKey() {
    return JSON.stringify(this.question);
  }

  get isStale() {
    if (this.trouble || !this.#isChecked || this.details.version < this.#newestVersion) return true;
    if (this.supposed?.size) return this.#imagined?.key !== this.questionKey;
    return this.stored?.version !== this.details.version;
  }

  fetchDetails = (options) => get(this.address, options);

  /** Told that the case has reached this version, it fetches what has changed. */
  learnOf(version) {
    this.#note(version);
    this.#wake();
  }

  setWhatIf(isOn) {
    [this.supposed, this.unsupposed] = [isOn ? new Map() : null, []];
    this.imagine();
  }

  /** Undefined stops supposing anything of the node. */
  suppose(node, result) {
    if (result === undefined) this.supposed.delete(node);
    else this.supposed.set(node, result);
    this.imagine();
  }

  async imagine() {
    this.#imagining?.abort();
    this.#imagining = new AbortController();
    const [key, signal] = [
      this.questionKey,
      AbortSignal.any([this.#signal, this.#imagining.signal]),
    ];
    this.whatIfTrouble = null;
    if (!this.supposed?.size) this.#imagined = null;
    this.onchange();
    if (!this.supposed?.size) return;
    try {
      const assessment = await post(`${this.address}/what-if`, this.question, { signal });
      this.#imagined = { key, assessment };
    } catch (error) {
      if (signal.aborted) return;
      this.whatIfTrouble = error;
    }
    this.onchange();
  }

  #fitting(assessment) {
    const { name, revision } = assessment?.model ?? {};
    const fits =
      assessment?.status === "failed" ||
      (name === this.details.model && revision === this.details.revision);
    return fits ? assessment : null;
  }

  #note(version) {
    if (version <= this.#newestVersion) return;
    this.#newestVersion = version;
    this.onchange();
  }

  #wake() {
    this.#isWoken = true;
    this.#endNap();
  }

  async #follow() {
    while (!this.#signal.aborted && !this.isGone) {
      this.#listen(!document.hidden && !this.trouble);
      if (!this.#isWoken) {
        await new Promise((resolve) => {
          this.#endNap = resolve;
          setTimeout(resolve, 1000 * Math.max(POLL_SECONDS, this.trouble?.retryAfter ?? 0));
        });
      }
      this.#isWoken = false;
      if (document.hidden) continue;
      try {
        await this.#catchUp({ signal: this.#signal, ...QUIETLY });
      } catch (error) {
        if (this.#signal.aborted) break;
        this.trouble = error;
        this.onchange();
      }
    }
    this.#listen(false);
  }

  /** A browser allows a site only a few connections, so a hidden tab gives its stream up. */
  #listen(isWanted) {
    if (!isWanted || this.#stream?.readyState === EventSource.CLOSED) {
      this.#stream?.close();
      this.#stream = null;
    } else if (!this.#stream) {
      this.#stream = new EventSource(`${this.address}/stream`);
      this.#stream.addEventListener(
        "error",
        () => this.#stream.readyState === EventSource.CONNECTING && this.#wake(),
      );
      this.#stream.addEventListener("assessment.updated", (event) => {
        this.#streamed = JSON.parse(event.data);
        this.learnOf(this.#streamed.version);
      });
    }
  }

  /** Fetch whatever has changed, and only then show it, so that the parts fit together. */
  async #catchUp(options) {
    const at = await get(`${this.address}/version`, options);
    this.#note(at.version);
    const isBehind = this.details?.version !== at.version;
    const [state, published] = await Promise.all([
      isBehind && this.#fetchState(options),
      this.#fetchPublished(at, options),
    ]);
    if (!state && published === this.#published && !this.trouble && this.#isChecked) return;
    if (state) this.#dropMisfits(state.outline);
    Object.assign(this, state, { trouble: null });
    [this.#published, this.#isChecked] = [published, true];
    this.stored = this.#fitting(published);
    if (state) this.imagine();
    else this.onchange();
  }

  #dropMisfits(next) {
    for (const [node, result] of this.supposed ?? []) {
      const label = this.outline.label(node);
      const isSame = next.nodes.has(node) && next.label(node) === label;
      if (isSame && (result === null || next.states(node).includes(result))) continue;
      this.supposed.delete(node);
      this.unsupposed.push(label);
    }
  }

  async #fetchState(options) {
    const details = await this.fetchDetails(options);
    const [outline, reports] = await Promise.all([
      loadOutline(details.model, details.revision),
      details.findings.some((finding) => finding.source) && get(`${this.address}/sources`, options),
    ]);
    return { details, outline, reports: reports.items ?? [] };
  }

  async #fetchPublished({ assessed_version: assessed, failed_version: failed }, options) {
    const version = Math.max(assessed, failed);
    const isIt = (found) =>
      found?.version === version && (found.status === "failed") === failed > assessed;
    if (version === 0) return null;
    return (
      [this.#published, this.#streamed].find(isIt) ??
      get(`${this.address}/assessment?min_version=0`, options)
    );
  }
}
