// Long lists, a page at a time, so that their length never slows the browser.

import { button, fill, h } from "../lib/dom.js";
import { amount } from "../lib/format.js";
import { placeIn, rememberPlace } from "../lib/urls.js";
import { input } from "./forms.js";
import { empty } from "./notices.js";

/** A button at either end stays in the tab order, so that the focus is not lost on it. */
export function pageButtons(what, text, back, forward) {
  const step = (label, act) =>
    button(label, () => act && act(), {
      key: `${label} ${what}`,
      "aria-label": `${label} ${what}`,
      "aria-disabled": !act,
    });
  return (
    (back || forward) &&
    h("div.pager", h("span", text), step("Previous", back), step("Next", forward))
  );
}

export const matches = (text, wanted) => text.toLowerCase().includes(wanted.trim().toLowerCase());

/**
 * `draw` gets one page of the items, and the place of its first; `onPage` is for a caller that
 * draws them elsewhere. With `text`, they can be searched.
 */
export function pager({ what, size, draw = () => null, onPage, text, none = null }) {
  const [list, buttons] = [h("div"), h("div")];
  let [items, [start, wanted]] = [[], placeIn(what) ?? [0, ""]];
  const go = (to) => {
    start = to;
    rememberPlace(what, [start, wanted]);
    redraw();
  };
  const oninput = (event) => {
    wanted = event.target.value;
    go(0);
  };
  const search =
    text &&
    input(`Search ${what}`, "", {
      type: "search",
      placeholder: `Search ${what}`,
      value: wanted,
      oninput,
    });

  function redraw() {
    const found = wanted && text ? items.filter((item) => matches(text(item), wanted)) : items;
    start = Math.min(start, Math.max(0, Math.ceil(found.length / size) - 1) * size);
    const end = Math.min(start + size, found.length);
    const nothing = items.length ? empty(`No ${what} match`, "Try fewer or other words.") : none;
    if (search) search.hidden = items.length <= size && !wanted;
    fill(list, found.length ? draw(found.slice(start, end), start) : nothing);
    onPage?.(found.slice(start, end));
    const place = `${amount(start + 1)}–${amount(end)} of ${amount(found.length)} ${what}`;
    fill(
      buttons,
      pageButtons(
        what,
        place,
        start > 0 && (() => go(start - size)),
        end < found.length && (() => go(end)),
      ),
    );
  }

  return {
    element: h("div.paged", search, list, buttons),
    set(all) {
      items = all;
      redraw();
      return this;
    },
    /** Go to the page that has the item at this place. */
    reveal(place) {
      wanted = "";
      if (search) search.querySelector("input").value = "";
      go(place - (place % size));
    },
  };
}

export const paged = (items, options) => pager(options).set(items).element;
