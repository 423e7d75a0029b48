// Labelled controls, and forms that keep what was typed when they fail.

import { fill, h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { SLUG, SLUG_HINT } from "../lib/urls.js";
import { problem, stepsOf } from "./notices.js";

let made = 0;

function labelled(label, control, hint) {
  const id = (control.id = `control-${++made}`);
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

/** One of them must be chosen. Each option is [value, what to show]. */
export const radios = (name, options) =>
  options.map(([value, ...label]) =>
    h("label.check", h("input", { type: "radio", name, value, required: true }), label),
  );

/** What a form holds, by name. An empty control is undefined, which JSON leaves out. */
export function valuesOf(form) {
  const read = (control) => {
    if (control.type === "checkbox") return control.checked;
    if (control.type === "file") return control.files[0];
    if (control.type === "number") return control.value === "" ? undefined : control.valueAsNumber;
    return (control.type === "select-one" ? control.value : control.value.trim()) || undefined;
  };
  const held = [...form.elements].filter(
    (each) => each.name && (each.type !== "radio" || each.checked),
  );
  return Object.fromEntries(held.map((each) => [each.name, read(each)]));
}

/** Marks the control that a fault is about, and gives its label. */
function markFault(form, fault) {
  const control = form.elements.namedItem(stepsOf(fault).at(-1) ?? "");
  if (!control?.labels?.length) return null;
  control.ariaInvalid = "true";
  return control.labels[0].textContent.replace(" (optional)", "");
}

/** Each action is [label, what to do with the values, class]. `more` goes beside them. */
export function form(fields, actions, ...more) {
  const outcome = h("div");
  const buttons = new Map(
    actions.map(([label, act, kind = "primary"]) => [h("button", { class: kind }, label), act]),
  );
  // Enter presses a form's first button. Where there is a choice, it must not choose for the user.
  const noDefault = actions.length > 1 && h("button", { disabled: true, hidden: true });
  const controls = h("div.actions", [...buttons.keys()], more);

  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy === "true" || !buttons.has(event.submitter)) return;
    element.ariaBusy = "true";
    fill(outcome);
    for (const control of element.elements) control.ariaInvalid = null;
    try {
      await buttons.get(event.submitter)(valuesOf(element));
    } catch (error) {
      const shown = problem(error, undefined, null, (fault) => markFault(element, fault));
      fill(outcome, shown).scrollIntoView({ block: "nearest" });
      if (error.isFinal) fill(controls, more);
    } finally {
      element.ariaBusy = "false";
    }
  }

  const element = h("form.stack", { onsubmit }, noDefault, fields, outcome, controls);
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
