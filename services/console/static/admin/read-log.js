// Who was shown what, newest first.

import { h } from "../lib/dom.js";
import { exactTime, words } from "../lib/format.js";
import { person } from "../lib/people.js";
import { path } from "../lib/urls.js";
import { link, table } from "../ui/layout.js";
import { listing } from "../ui/listing.js";
import { empty } from "../ui/notices.js";

const SHOWN = {
  listing: "Its row in the list",
  case: "Its settings and findings",
  events: "The audit trail",
  assess: "A what-if or a past assessment",
  explain: "The weights",
  audit: "The tunnel-vision audit",
  beliefs: "The network",
  sources: "Its sources' reports",
  stream: "Live updates",
  worksheet: "Its tests, and their own results",
};

/** With a `case` among its first filters, it is that case's own log. */
export function readLog(signal, filters) {
  const columns = [
    ["Who", (read) => person(read.principal)],
    !filters.case && ["Case", (read) => link(path`#/cases/${read.case}`, read.case)],
    [
      "What",
      (read) => [
        SHOWN[read.what] ?? words(read.what),
        read.version && h("small", `version ${read.version}`),
      ],
    ],
    ["When", (read) => exactTime(read.read_at), "tight"],
  ];
  const list = listing(signal, {
    what: "reads",
    draw: (reads) => table("Reads", columns, reads),
    none: () => empty("There are no such reads"),
  });
  const load = (values) => list.load("/v1/reads", values);
  load(filters);
  return { element: list.element, load };
}
