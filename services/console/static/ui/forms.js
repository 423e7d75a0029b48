// Labelled controls, and forms that keep what was typed when they fail.

import { fill, h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { SLUG, SLUG_HINT } from "../lib/urls.js";
import { problem } from "./notices.js";

let controls = 0;

function labelled(label, control, hint) {
  const id = (control.id = `control-${++controls}`);
  if (hint) control.setAttribute("aria-describedby", `${id}-hint`);
  return h(
    "div.field",
    h("label", { for: id }, label),
    control,
    hint && h("small", { id: `${id}-hint` }, hint),
  );
}

export const input = (label, name, { hint, ...attributes } = {}) =>
  labelled(label, h("input", { name, type: "text", autocomplete: "off", ...attributes }), hint);

export const numberInput = (label, name, attributes) =>
  input(label, name, { type: "number", min: 0, step: "any", ...attributes });

export const slugInput = (label, name, attributes) =>
  input(label, name, {
    required: true,
    pattern: SLUG,
    title: SLUG_HINT,
    hint: SLUG_HINT,
    ...attributes,
  });

/** Each option is [value, text], or a name that is both. */
export function select(label, name, options, { hint, ...attributes } = {}) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, words(option)]));
  const choices = pairs.map(([value, text]) => h("option", { value }, text));
  return labelled(label, h("select", { name, ...attributes }, choices), hint);
}

export const checkbox = (label, name, attributes) =>
  h("label.check", h("input", { type: "checkbox", name, ...attributes }), label);

/** What a form holds, by name. An empty control is undefined, which JSON leaves out. */
export function valuesOf(form) {
  const read = (control) => {
    if (control.type === "checkbox") return control.checked;
    if (control.type === "file") return control.files[0];
    if (control.type === "number") return control.value === "" ? undefined : control.valueAsNumber;
    return (control.type === "select-one" ? control.value : control.value.trim()) || undefined;
  };
  return Object.fromEntries(
    [...form.elements].filter((each) => each.name).map((each) => [each.name, read(each)]),
  );
}

/** Each action is [label, what to do with the values, class]. `more` goes beside them. */
export function form(fields, actions, ...more) {
  const outcome = h("div");
  const buttons = new Map(
    actions.map(([label, act, kind = "primary"]) => [h("button", { class: kind }, label), act]),
  );
  // Enter presses a form's first button. Where there is a choice, it must not choose for the user.
  const noDefault = actions.length > 1 && h("button", { disabled: true, hidden: true });

  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    fill(outcome);
    try {
      await buttons.get(event.submitter)(valuesOf(element));
    } catch (error) {
      fill(outcome, problem(error)).scrollIntoView({ block: "nearest" });
    } finally {
      element.ariaBusy = "false";
    }
  }

  const element = h(
    "form.stack",
    { onsubmit },
    noDefault,
    fields,
    outcome,
    h("div.actions", [...buttons.keys()], more),
  );
  return element;
}

/** Controls that take effect as they change. */
export function filters(label, fields, apply) {
  let timer;
  const applyAfter = (milliseconds) => {
    clearTimeout(timer);
    timer = setTimeout(() => element.isConnected && apply(valuesOf(element)), milliseconds);
  };
  const oninput = (event) => applyAfter(event.target.type === "search" ? 250 : 0);
  const onsubmit = (event) => event.preventDefault();
  const element = h(
    "form.filters",
    { role: "search", "aria-label": label, oninput, onsubmit },
    fields,
  );
  return element;
}

/** Controls with one button, for questions that are too costly to ask at each keystroke. */
export function query(fields, label, ask) {
  const onsubmit = (event) => {
    event.preventDefault();
    ask(valuesOf(event.target));
  };
  return h("form.filters", { onsubmit }, fields, h("button.primary", label));
}
