// A model as it is being edited, and the patch that would store it.

export const BOOLEAN = ["true", "false"];
const SECTIONS = ["hypotheses", "exclusions", "indicators", "sources", "tests", "nodes"];

export const slugOf = (label) =>
  label
    .normalize("NFKD")
    .toLowerCase()
    .replace(/\p{M}/gu, "")
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 40)
    .replace(/^-|-$/g, "");

/**
 * Findings follow ids from one revision to the next, and edits are merged by them. So each has a
 * random part: labels may begin alike, and nobody can see what a colleague is adding.
 */
export function newId(label) {
  const [random] = crypto.getRandomValues(new Uint32Array(1));
  return [slugOf(label), random.toString(36).padStart(7, "0")].filter(Boolean).join("-");
}

/** An id can be any text, "constructor" included. */
export const own = (object, key) =>
  object && Object.hasOwn(object, key) ? object[key] : undefined;
export const isSame = (one, other) =>
  one === other || JSON.stringify(one) === JSON.stringify(other);
export const isObject = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const orNothing = (object) => (Object.keys(object).length ? object : undefined);
const defined = (pairs) => Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
const sectionsOf = (get) => Object.fromEntries(SECTIONS.map((section) => [section, get(section)]));

/** A copy with some members set, or removed if they are undefined. */
const withMembers = (object, members) => defined(Object.entries({ ...object, ...members }));

/** Whether these may be changed piece by piece. Numbers that must sum to 1 change together. */
function hasParts(path, ...values) {
  const isRow =
    path.length > 2 &&
    (/^(prior|says)$/.test(path.at(-1)) || (path.length === 5 && path[2] === "links"));
  const isTable = path.length === 3 && path[2] === "table";
  return isTable || (!isRow && values.every(isObject));
}

/** The service's JSON Merge Patch. */
function patchOf(before, after, path) {
  if (before === after) return undefined;
  if (after === undefined) return null;
  if (!hasParts(path, before, after)) return isSame(before, after) ? undefined : after;
  const keys = Object.keys({ ...before, ...after });
  return orNothing(
    defined(keys.map((key) => [key, patchOf(own(before, key), own(after, key), [...path, key])])),
  );
}

/** `stored`, with whatever was changed from `sent` to `typed`. If both changed, `keepsYours` says. */
function carried(versions, path, keepsYours) {
  const [base, sent, typed, stored] = versions;
  if (isSame(sent, typed)) return stored;
  if (!hasParts(path, sent, typed, stored)) {
    // Where the save itself changed something, the service has already asked about any clash.
    if (!isSame(base, sent) || isSame(stored, sent) || isSame(stored, typed)) return typed;
    const id = JSON.stringify(path);
    return keepsYours({ id, path, yours: typed ?? null, current: stored ?? null }) ? typed : stored;
  }
  const part = (key) =>
    carried(
      versions.map((each) => own(each, key)),
      [...path, key],
      keepsYours,
    );
  if (Array.isArray(stored)) return stored.map((_, row) => part(String(row)));
  return defined(Object.keys({ ...stored, ...typed }).map((key) => [key, part(key)]));
}

/** A link's keys may have any letter case. */
function rowKey(link, state) {
  const [exact, keys] = [`if_${state}`, Object.keys(link ?? {})];
  return keys.includes(exact)
    ? exact
    : (keys.find((key) => key.toLowerCase() === exact.toLowerCase()) ?? exact);
}

function cellOf(indicator, hypothesis, state) {
  const link = own(indicator?.links, hypothesis);
  return own(link, rowKey(link, state));
}

/** Each section is a Map by id. Entries are replaced, never changed, so a copy need not be deep. */
export class Draft {
  constructor(model, outline) {
    this.startFrom(model, outline);
  }

  /** Whether it has changes, or may have: `unanswered` is a save whose answer never came. */
  get isUnstored() {
    return Boolean(this.unanswered ?? this.patch);
  }

  startFrom({ name, revision, document }, outline) {
    this.unanswered = null;
    const byId = (section) => new Map(document[section]?.map(({ id, ...entry }) => [id, entry]));
    Object.assign(this, { name, revision, document, outline, base: sectionsOf(byId) });
    for (const section of SECTIONS) this[section] = new Map(this.base[section]);
  }

  snapshot = () => sectionsOf((section) => new Map(this[section]));

  /** Go on from the revision that `sent` became, with whatever was `typed` meanwhile. */
  continueFrom({ base, sent, typed }, model, outline, keepsYours) {
    this.startFrom(model, outline);
    for (const section of SECTIONS)
      for (const id of new Set([...sent[section].keys(), ...typed[section].keys()])) {
        const entries = [base, sent, typed, this.base].map((each) => each[section].get(id));
        const entry = carried(entries, [section, id], keepsYours);
        if (entry) this[section].set(id, entry);
        else this[section].delete(id);
      }
  }

  #entry = (id, within = this) =>
    within.hypotheses.get(id) ??
    within.indicators.get(id) ??
    within.exclusions.get(id) ??
    within.nodes.get(id);

  label = (id) => {
    const entry = this.#entry(id) ?? this.#entry(id, this.base);
    return entry ? entry.label || id : (this.outline?.label(id) ?? id);
  };
  stateLabel = (state) => (this.hypotheses.has(state) ? this.label(state) : state);
  sourceLabel = (id) => this.sources.get(id)?.label || id;
  denies = () => false;
  claim = (id, state) => `${this.label(id)}: ${this.stateLabel(state)}`;

  states(id) {
    const [group, entry] = [this.exclusions.get(id), this.#entry(id)];
    if (group) return [...group.hypotheses, ...(group.exhaustive ? [] : ["none"])];
    return (entry ?? this.outline?.nodes.get(id))?.states ?? BOOLEAN;
  }

  /** Of two states, the one whose probability a single number gives. Only the service can say. */
  statedState(id) {
    const [states, stored] = [this.states(id), this.outline?.nodes.get(id)];
    if (states.length === 2 && isSame(states, stored?.states)) return stored.positive ?? states[0];
    return isSame(states, BOOLEAN) ? "true" : null;
  }

  /** The hypotheses, the exclusions, and whatever else an indicator links to. */
  get columns() {
    const found = new Set([...this.hypotheses.keys(), ...this.exclusions.keys()]);
    for (const { links = {} } of this.indicators.values())
      for (const id of Object.keys(links)) found.add(id);
    return [...found];
  }

  groupOf = (id) => [...this.exclusions].find(([, group]) => group.hypotheses.includes(id))?.[0];

  jointOver = (indicator, hypothesis) =>
    this.document.joints?.find(
      (joint) => joint.indicators.includes(indicator) && joint.hypotheses.includes(hypothesis),
    );

  cell = (indicator, hypothesis, state) =>
    cellOf(this.indicators.get(indicator), hypothesis, state);
  storedCell = (indicator, hypothesis, state) =>
    cellOf(this.base.indicators.get(indicator), hypothesis, state);

  set(section, id, fields) {
    this[section].set(id, withMembers(this[section].get(id), fields));
  }

  /** Set or remove one member of an entry's links, or of a source's rates by indicator. */
  setPart(section, id, field, key, value) {
    const parts = withMembers(this[section].get(id)[field], { [key]: value });
    // Null for all of them would also remove any that someone else has added meanwhile.
    this.set(section, id, {
      [field]: this.base[section].get(id)?.[field] ? parts : orNothing(parts),
    });
  }

  setCell(indicator, hypothesis, state, value) {
    const link = own(this.indicators.get(indicator).links, hypothesis);
    const changed = orNothing(withMembers(link, { [rowKey(link, state)]: value }));
    this.setPart("indicators", indicator, "links", hypothesis, changed);
  }

  setCost(indicator, cost) {
    this.set("tests", indicator, { cost });
    if (!this.base.tests.has(indicator) && !orNothing(this.tests.get(indicator)))
      this.tests.delete(indicator);
  }

  /** Numbers that were given for other states mean nothing, so they go. */
  setStates(section, id, states) {
    if (isSame(states, this.states(id))) return;
    const numbers = { prior: undefined, links: this[section].get(id).links && {} };
    const named = isSame(states, BOOLEAN) ? undefined : states;
    this.set(section, id, { states: named, positive: undefined, negative: undefined, ...numbers });
    this.#dropNumbersFor(id);
  }

  /** A group with fewer than two members is removed, unless this is a module, which may add one. */
  setMembers(id, hypotheses, fields = {}) {
    if (hypotheses.length < (this.document.kind === "module" ? 1 : 2))
      return this.remove("exclusions", id);
    const before = this.states(id);
    this.set("exclusions", id, { ...fields, hypotheses });
    for (const state of before.filter((each) => !this.states(id).includes(each)))
      for (const indicator of this.indicators.keys())
        if (this.cell(indicator, id, state) !== undefined)
          this.setCell(indicator, id, state, undefined);
  }

  isTaken = (id) =>
    Boolean(this.#entry(id) ?? this.#entry(id, this.base) ?? this.outline?.nodes.has(id));

  #dropNumbersFor(id) {
    for (const [section, field] of [
      ["indicators", "links"],
      ["sources", "indicators"],
    ])
      for (const [owner, entry] of this[section])
        if (own(entry[field], id)) this.setPart(section, owner, field, id, undefined);
  }

  remove(section, id) {
    this[section].delete(id);
    if (section === "sources") return;
    this.tests.delete(id);
    this.#dropNumbersFor(id);
    for (const [other, entry] of this.hypotheses)
      if (entry.alternative_to === id) this.set("hypotheses", other, { alternative_to: undefined });
    const group = this.groupOf(id);
    if (group)
      this.setMembers(
        group,
        this.exclusions.get(group).hypotheses.filter((each) => each !== id),
      );
  }

  /** The `changes` of an edit, or undefined if there are none. */
  get patch() {
    const changes = sectionsOf((section) =>
      patchOf(Object.fromEntries(this.base[section]), Object.fromEntries(this[section]), [section]),
    );
    // A model that lists its tests would otherwise never rank a new indicator.
    if (this.document.tests || changes.tests) {
      const added = [...this.indicators.keys()].filter((id) => !this.base.indicators.has(id));
      changes.tests = orNothing({
        ...Object.fromEntries(added.map((id) => [id, {}])),
        ...changes.tests,
      });
    }
    const weighed = [this.document.hypothesis ?? []].flat();
    const kept = weighed.filter((id) => this.#entry(id) || !this.#entry(id, this.base));
    if (kept.length < weighed.length) changes.hypothesis = kept.length ? kept : null;
    return orNothing(defined(Object.entries(changes)));
  }
}
