// The parts of a page, each with an address of its own.

import { h } from "../lib/dom.js";

/** Each tab has an `id` and a `label`. The first has the page's own address. */
export function tabLinks(label, base, tabs, current) {
  const item = (tab) =>
    h(
      "a",
      {
        href: tab.id ? `${base}/${tab.id}` : base,
        key: `tab ${tab.id}`,
        "aria-current": tab === current ? "page" : null,
      },
      tab.label,
    );
  const element = h("nav.tabs", { "aria-label": label }, tabs.map(item));
  // Where they do not all fit, the current one is brought to the middle.
  requestAnimationFrame(() => {
    const { offsetLeft, offsetWidth } = element.querySelector("[aria-current]");
    element.scrollLeft = offsetLeft - (element.clientWidth - offsetWidth) / 2;
  });
  return element;
}

export const chooseTab = (tabs, id) => tabs.find((tab) => tab.id === id) ?? tabs[0];
