// One of the service's listings, a page at a time, kept up to date.

import { get } from "../lib/api.js";
import { placeIn, rememberPlace, withQuery } from "../lib/urls.js";
import { watched } from "./answer.js";
import { pageButtons } from "./pager.js";

const PAGE = 25;

/** A filtered page may come back short although more follow. */
async function fullPage(address, options) {
  const page = await get(address, options);
  while (page.next && page.items.length < PAGE) {
    const more = await get(page.next, options);
    page.items.push(...more.items);
    page.next = more.next;
  }
  return page;
}

/** `none` gives what to show when there are no items. */
export function listing(signal, { what, draw, none }) {
  const { element, show } = watched(signal);
  const name = `pages of ${what}`;
  let trail = [];

  function go(pages) {
    trail = pages;
    rememberPlace(name, pages);
    show(
      Symbol(),
      (options) => fullPage(pages.at(-1), options),
      ({ items, next }) => [
        items.length ? draw(items) : none(),
        pageButtons(
          what,
          `Page ${pages.length}`,
          pages.length > 1 && (() => go(pages.slice(0, -1))),
          next && (() => go([...pages, next])),
        ),
      ],
    );
  }

  return {
    element,
    load(address, query = {}) {
      const first = withQuery(address, { ...query, limit: PAGE });
      go(placeIn(name)?.[0] === first ? placeIn(name) : [first]);
    },
    reload: () => signal.aborted || go(trail),
  };
}
