// Builds elements. A string only ever becomes a text node or an attribute's value.

const PROPERTIES = new Set([
  "value",
  "checked",
  "selected",
  "open",
  "disabled",
  "required",
  "hidden",
]);

const isShown = (child) => child !== null && child !== undefined && child !== false;
const shown = (children) => children.flat(Infinity).filter(isShown);

function build(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.classList.add(...classes);
  element.append(...shown(rest));
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "class") element.classList.add(...(value ? value.split(" ") : []));
    else if (name === "style") Object.assign(element.style, value);
    else if (name === "key") element.dataset.key = value;
    else if (PROPERTIES.has(name)) element[name] = value;
    else element.setAttribute(name, value);
  }
  return element;
}

/** `h("p.muted", {title: "..."}, "text", child)`. The attributes are optional. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, rest);
}

export const svg = (tag, ...rest) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), [], rest);

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

/** Put the focus back on `element`, on what has replaced it, or else on `fallback`. */
export function refocus(element, within, fallback = within) {
  const key = element.dataset?.key;
  const heir = element.isConnected
    ? element
    : key && within.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!heir) fallback.tabIndex = -1;
  (heir || fallback).focus({ preventScroll: true });
  if (heir?.type === "text") heir.setSelectionRange(element.selectionStart, element.selectionEnd);
}

/** Replace the children. A live update must not cost a keyboard user their place. */
export function fill(container, ...children) {
  const focused = document.activeElement;
  const hadFocus = container !== focused && container.contains(focused);
  container.replaceChildren(...shown(children));
  if (hadFocus) refocus(focused, container);
  return container;
}

export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Gives a function that says whether its arguments differ from those of its last call. */
export function changeDetector() {
  let last = null;
  return (...values) => {
    const differs = !last || values.some((value, index) => value !== last[index]);
    last = values;
    return differs;
  };
}
