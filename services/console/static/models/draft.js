// A framework as it is being edited, and the patch that would store it.

const BOOLEAN = ["true", "false"];
const SECTIONS = ["hypotheses", "indicators"];

export const idFrom = (label) =>
  label
    .normalize("NFKD")
    .toLowerCase()
    .replace(/\p{M}/gu, "")
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 40)
    .replace(/^-|-$/g, "");

/** An id can be any text, "constructor" included. */
const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);
const byId = (entries = []) => new Map(entries.map(({ id, ...entry }) => [id, entry]));
const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** A copy with one member set, or removed if it is undefined. */
function withMember(object, key, value) {
  const members = Object.entries({ ...object, [key]: value }).filter(
    ([, each]) => each !== undefined,
  );
  return Object.fromEntries(members);
}

const orNothing = (object) => (Object.keys(object).length ? object : undefined);

/** A JSON Merge Patch between two Maps or objects. `within` patches a member that both have. */
function patchOf(before, after, within = (_, __, now) => now) {
  const [was, now] = [before, after].map((each) =>
    each instanceof Map ? each : new Map(Object.entries(each)),
  );
  const change = (key) =>
    !now.has(key) ? null : was.has(key) ? within(key, was.get(key), now.get(key)) : now.get(key);
  const keys = [...new Set([...was.keys(), ...now.keys()])].filter(
    (key) => was.get(key) !== now.get(key) && !isSame(was.get(key), now.get(key)),
  );
  return orNothing(
    Object.fromEntries(
      keys.map((key) => [key, change(key)]).filter(([, patch]) => patch !== undefined),
    ),
  );
}

// Only links are patched in parts: numbers that must sum to 1 change together.
const linksPatch = (before, after) => patchOf(before, after, (_, was, now) => patchOf(was, now));
const entryPatch = (_, before, after) =>
  patchOf(before, after, (field, was, now) => (field === "links" ? linksPatch(was, now) : now));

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

export class Draft {
  constructor({ name, revision, document }, outline) {
    Object.assign(this, {
      name,
      revision,
      document,
      outline,
      exclusions: byId(document.exclusions),
    });
    this.base = Object.fromEntries(SECTIONS.map((section) => [section, byId(document[section])]));
    for (const section of SECTIONS) this[section] = new Map(this.base[section]);
  }

  #entry = (id) => this.hypotheses.get(id) ?? this.indicators.get(id) ?? this.exclusions.get(id);
  label = (id) => (this.#entry(id) ? this.#entry(id).label || id : (this.outline?.label(id) ?? id));

  states(id) {
    const group = this.exclusions.get(id);
    if (group) return [...group.hypotheses, ...(group.exhaustive ? [] : ["none"])];
    return this.#entry(id)?.states ?? this.outline?.nodes.get(id)?.states ?? BOOLEAN;
  }

  /** Of two states, the one whose probability a single number gives. */
  statedState(id) {
    const states = this.states(id);
    if (states.length !== 2) return null;
    return this.outline?.nodes.get(id)?.positive ?? states[0];
  }

  /** The hypotheses, the exclusions, and whatever else an indicator links to. */
  get columns() {
    const found = new Set([...this.hypotheses.keys(), ...this.exclusions.keys()]);
    for (const { links = {} } of this.indicators.values())
      for (const id of Object.keys(links)) found.add(id);
    return [...found];
  }

  jointOver = (indicator, hypothesis) =>
    this.document.joints?.find(
      (joint) => joint.indicators.includes(indicator) && joint.hypotheses.includes(hypothesis),
    );

  cell = (indicator, hypothesis, state) =>
    cellOf(this.indicators.get(indicator), hypothesis, state);
  storedCell = (indicator, hypothesis, state) =>
    cellOf(this.base.indicators.get(indicator), hypothesis, state);

  setCell(indicator, hypothesis, state, value) {
    const link = own(this.indicators.get(indicator).links, hypothesis);
    this.#setLink(indicator, hypothesis, orNothing(withMember(link, rowKey(link, state), value)));
  }

  #setLink(indicator, hypothesis, link) {
    const links = withMember(this.indicators.get(indicator).links, hypothesis, link);
    // Null for all the links would also remove any that someone else has added meanwhile.
    this.set("indicators", indicator, {
      links: this.base.indicators.get(indicator)?.links ? links : orNothing(links),
    });
  }

  /** Entries are replaced, never changed, so that the base stays as it was stored. */
  set(section, id, fields) {
    const entry = Object.entries(fields).reduce(
      (each, [field, value]) => withMember(each, field, value),
      this[section].get(id) ?? {},
    );
    this[section].set(id, entry);
  }

  add(section, { id, ...fields }) {
    const isTaken = (name) => this.#entry(name) || this.outline?.nodes.has(name);
    if (id && isTaken(id))
      throw new Error(`The id “${id}” is already in use. Choose another, or leave it empty.`);
    const stem = id ?? (idFrom(fields.label) || "entry");
    let free = stem;
    for (let number = 2; isTaken(free); number++) free = `${stem}-${number}`;
    this.set(section, free, fields);
    return free;
  }

  remove(section, id) {
    this[section].delete(id);
    for (const [indicator, { links }] of this.indicators)
      if (own(links, id)) this.#setLink(indicator, id, undefined);
    for (const [other, entry] of this.hypotheses)
      if (entry.alternative_to === id) this.set("hypotheses", other, { alternative_to: undefined });
  }

  /** The `changes` of an edit, or undefined if there are none. */
  get patch() {
    const sections = SECTIONS.map((section) => [
      section,
      patchOf(this.base[section], this[section], entryPatch),
    ]);
    // A model that lists its tests would otherwise never rank a new indicator.
    const added = this.document.tests
      ? [...this.indicators.keys()].filter((id) => !this.base.indicators.has(id))
      : [];
    const tests = orNothing(Object.fromEntries(added.map((id) => [id, {}])));
    const weighed = [this.document.hypothesis ?? []].flat();
    const kept = weighed.filter((id) => this.hypotheses.has(id) || !this.base.hypotheses.has(id));
    const hypothesis = kept.length === weighed.length ? undefined : kept.length ? kept : null;
    const parts = [...sections, ["tests", tests], ["hypothesis", hypothesis]];
    return orNothing(Object.fromEntries(parts.filter(([, patch]) => patch !== undefined)));
  }
}
