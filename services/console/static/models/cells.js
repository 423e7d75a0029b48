// The matrix's inputs. What an expert types is stored as typed; the service gives it its meaning.

import { h } from "../lib/dom.js";

const isWhole = (value) => value === undefined || typeof value !== "object";

/** States match in any letter case. */
export function byState(values, state) {
  const alike = () => Object.keys(values).find((key) => key.toLowerCase() === state.toLowerCase());
  return Object.hasOwn(values, state) ? values[state] : values[alike()];
}

export function textsOf(value, states) {
  const at = (state, index) => (Array.isArray(value) ? value[index] : byState(value, state));
  return states.map((state, index) => (isWhole(value) ? "" : String(at(state, index) ?? "")));
}

/**
 * The probabilities of `node`'s states: one input if a single number says it all, or else one each.
 * `write` gets the new value, which is undefined once every input is empty.
 */
export function probabilityInputs(
  draft,
  node,
  { value, stored, name, key, placeholder, readOnly, write },
) {
  const states = draft.states(node);
  // A module has no outline to say which state it is, but may still give just one number.
  const isSingle = isWhole(value) && (draft.statedState(node) !== null || value !== undefined);
  const read = (given) =>
    isSingle ? [isWhole(given) ? String(given ?? "") : null] : textsOf(given, states);
  const storedTexts = read(stored);

  function oninput() {
    const texts = inputs.map((input) => input.value.trim());
    inputs.forEach((input, index) => {
      input.classList.toggle("changed", texts[index] !== storedTexts[index]);
      input.ariaInvalid = null;
    });
    if (texts.every((text, index) => text === storedTexts[index])) return write(stored);
    if (texts.every((text) => !text)) return write(undefined);
    write(
      isSingle ? texts[0] : Object.fromEntries(states.map((state, index) => [state, texts[index]])),
    );
  }

  const inputs = read(value).map((text, index) =>
    h("input", {
      type: "text",
      value: text,
      class: text !== storedTexts[index] && "changed",
      "aria-label": isSingle ? name : `${name}, ${states[index]}`,
      key: `${key} ${index}`,
      list: readOnly ? null : "scale",
      readonly: readOnly ? "" : null,
      autocomplete: "off",
      placeholder,
      oninput,
    }),
  );
  return isSingle
    ? inputs
    : inputs.map((input, index) => h("span.of-state", h("small", states[index]), input));
}
