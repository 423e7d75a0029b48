// A model's names: labels for ids, states and sources.

import { get } from "./api.js";
import { path } from "./urls.js";

export const revisionAddress = (model, revision) => path`/v1/models/${model}/revisions/${revision}`;

export class Outline {
  constructor({ nodes, sources, ...lists }) {
    Object.assign(this, lists);
    this.nodes = new Map(nodes.map((node) => [node.id, node]));
    this.sources = new Map(Object.entries(sources));
    this.isFramework = this.hypotheses.length > 0;
  }

  label = (id) => this.nodes.get(id)?.label || id;
  sourceLabel = (id) => this.sources.get(id)?.label || id;
  states = (id) => this.nodes.get(id).states;

  /** The states of an exclusion are hypotheses, with labels of their own. */
  stateLabel = (state) => (this.hypotheses.includes(state) ? this.label(state) : state);

  /** The label alone says that a yes-or-no node is true. */
  claim(id, state) {
    const node = this.nodes.get(id);
    const goesWithoutSaying =
      node?.states.length === 2 && node.positive === state && /^(true|yes)$/i.test(state);
    return goesWithoutSaying ? this.label(id) : `${this.label(id)}: ${this.stateLabel(state)}`;
  }

  /** The nodes that a case could weigh, likeliest first. */
  get candidates() {
    if (this.isFramework) return this.hypotheses;
    const nodes = [...this.nodes.values()].filter((node) => node.states.length > 1);
    return nodes
      .sort((one, other) => !!one.parents.length - !!other.parents.length)
      .map((node) => node.id);
  }

  options = (ids) => ids.map((id) => [id, this.label(id)]);

  /** The service's sentences name nodes as 'ID', or as ID=state. */
  relabel(text) {
    return text.replace(
      /(?<!\w)'([^']+)'|"([^"]+)"|([^\s='"(]+)=([^\s,;:)]*[^\s,;:).])/g,
      (found, single, double, id, state) => {
        if (id) return this.nodes.has(id) ? `“${this.claim(id, state)}”` : found;
        return `“${this.label(single ?? double)}”`;
      },
    );
  }
}

const loaded = new Map();

/** A revision never changes, so each is fetched once. */
export function loadOutline(model, revision) {
  const address = `${revisionAddress(model, revision)}/outline`;
  if (!loaded.has(address)) {
    const loading = get(address).then((document) => new Outline(document));
    loading.catch(() => loaded.delete(address));
    loaded.set(address, loading);
  }
  return loaded.get(address);
}
