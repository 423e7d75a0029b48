// A model's names: labels for ids, states and sources.

import { everyItem, get } from "./api.js";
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

  /** Of a yes-or-no node, the state that its label states. */
  #affirmation(id) {
    const { states, positive } = this.nodes.get(id) ?? {};
    return states?.length === 2 && /^(true|yes)$/i.test(positive) ? positive : null;
  }

  claim = (id, state) =>
    state === this.#affirmation(id)
      ? this.label(id)
      : `${this.label(id)}: ${this.stateLabel(state)}`;

  denies = (id, state) => ![null, state].includes(this.#affirmation(id));

  /** The nodes that a case could weigh, likeliest first. */
  get candidates() {
    if (this.isFramework) return this.hypotheses;
    const nodes = [...this.nodes.values()].filter((node) => node.states.length > 1);
    return nodes
      .sort((one, other) => !!one.parents.length - !!other.parents.length)
      .map((node) => node.id);
  }

  /** For a `select`. Only those that share a label show their ids. */
  options(ids) {
    const sharing = Map.groupBy(ids, this.label);
    const text = (id) =>
      this.label(id) + (sharing.get(this.label(id)).length > 1 ? ` (${id})` : "");
    return ids.map((id) => [id, text(id)]);
  }
}

/** Names from the first of several outlines that has them, for what spans revisions. */
export function labelsAcross(...outlines) {
  const known = outlines.filter(Boolean).toReversed();
  return new Outline({
    nodes: known.flatMap((each) => [...each.nodes.values()]),
    sources: Object.fromEntries(known.flatMap((each) => [...each.sources])),
    hypotheses: known.flatMap((each) => each.hypotheses),
  });
}

/** The newest revision after the one given, if there is one. */
export async function newerRevision(model, revision, options) {
  const address = path`/v1/models/${model}/revisions?after=${revision}&limit=1000`;
  return (await everyItem(address, options)).at(-1);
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
