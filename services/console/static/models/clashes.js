// When a colleague has changed the same parts of a model, the user chooses for each.

import { button, fill, h } from "../lib/dom.js";
import { Outline, labelsAcross, loadOutline, newerRevision } from "../lib/outline.js";
import { ask, ended } from "../ui/dialogs.js";
import { radios } from "../ui/forms.js";
import { placeOf, valueOf } from "./changes.js";

/** The labels of the user's own version, of the colleague's, and of the entries in dispute. */
async function labelsFor(name, mine, conflicts) {
  const newest = await newerRevision(name, 0);
  const theirs = newest.kind !== "module" && (await loadOutline(name, newest.revision));
  const nodes = conflicts
    .filter(({ path }) => path.length === 2 && path[0] !== "tests")
    .map(({ path, yours, current }) => ({
      id: path[1],
      states: [],
      label: (yours ?? current).label,
    }));
  return labelsAcross(mine, theirs, new Outline({ nodes, sources: {}, hypotheses: [] }));
}

function clash(labels, conflict) {
  const { id, also = [] } = conflict;
  const side = (name, title) => {
    const shown = (each) => valueOf(labels, each, each[name], "Removed");
    const follows = also
      .filter((each) => each[name] !== null)
      .map((each) => h("div.also", placeOf(labels, each), shown(each)));
    return [`keep_${name}`, h("div", h("strong", title), shown(conflict), follows)];
  };
  const options = [side("current", "Theirs"), side("yours", "Yours")];
  return h("fieldset.clash", h("legend", placeOf(labels, conflict)), radios(id, options));
}

function choose(text, list, action, leave) {
  const all = (label, side) =>
    button(
      label,
      () => list.querySelectorAll(`[value=${side}]`).forEach((each) => (each.checked = true)),
      { class: "small" },
    );
  const fields = [
    h("p", text),
    h("div.actions", all("All theirs", "keep_current"), all("All yours", "keep_yours")),
    list,
  ];
  const dialog = ask("Someone else changed the same", fields, [action], leave);
  dialog.classList.add("broad");
  return ended(dialog);
}

/** For what was typed during a save that brought in a colleague's changes. Gives the ids to keep. */
export async function chooseAfterSave(labels, conflicts) {
  const kept = new Set();
  function apply(values) {
    for (const { id } of conflicts) if (values[id] === "keep_yours") kept.add(id);
  }
  const list = h(
    "div.stack",
    conflicts.map((each) => clash(labels, each)),
  );
  const text = "Your earlier changes are stored. You typed these while that was under way.";
  await choose(text, list, ["Go on with these choices", apply], "Keep theirs");
  return kept;
}

/**
 * Gives what `send` does. It takes the choices, which the service applies only to the very values
 * that were shown. `mine` is an outline of the user's own version, if there is one.
 */
export async function sendWithChoices(name, mine, send) {
  const list = h("div.stack");
  let choices = {};
  let stored;

  async function attempt() {
    try {
      stored = await send(choices);
    } catch (error) {
      const { conflicts } = error.body ?? {};
      if (!conflicts) throw error;
      const labels = await labelsFor(name, mine, conflicts);
      fill(
        list,
        conflicts.map((each) => clash(labels, each)),
      );
    }
  }

  async function store(values) {
    const earlier = choices;
    const chosen = (side) => [
      ...(earlier[side] ?? []),
      ...Object.keys(values).filter((id) => values[id] === side),
    ];
    choices = { keep_yours: chosen("keep_yours"), keep_current: chosen("keep_current") };
    await attempt().catch((error) => {
      choices = earlier;
      throw error;
    });
    if (!stored) throw new Error("More has changed meanwhile. Choose for these too.");
  }

  await attempt();
  if (stored) return stored;
  const text =
    "Nothing is stored yet. Choose which to keep of each. All the other changes, theirs and yours, are kept.";
  await choose(text, list, ["Store with these choices", store]);
  if (stored) return stored;
  throw Object.assign(new Error("Your changes are still here."), { title: "Nothing was stored" });
}
