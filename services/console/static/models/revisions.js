// A model's revisions, and what differs between any two.

import { everyItem, get } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { count, plain, time, words } from "../lib/format.js";
import { revisionAddress } from "../lib/outline.js";
import { path, withQuery } from "../lib/urls.js";
import { answer, fetched } from "../ui/answer.js";
import { filters, select } from "../ui/forms.js";
import { actionsColumn, card, hint, table } from "../ui/layout.js";
import { empty } from "../ui/notices.js";
import { paged } from "../ui/pager.js";

const LONGEST_VALUE = 400;

function place(label, [section, id, ...rest]) {
  if (id === undefined) return words(section);
  const [field, hypothesis, row] = rest;
  const within =
    field === "links" && hypothesis
      ? `Under “${label(hypothesis)}”${row ? `, ${row.replace("_", " ")}` : ""}`
      : rest.map(words).join(" › ");
  return [label(id), h("small", within || words(section))];
}

function value(tag, given) {
  const text = plain(given);
  return given === null
    ? h("span.muted", "Not there")
    : h(tag, text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text || "There");
}

function differences(outline, { items }) {
  if (!items.length) return empty("They are the same", "Choose two other revisions.");
  const label = (id) => outline?.label(id) ?? id;
  const columns = [
    ["What", (item) => place(label, item.path)],
    ["Before", (item) => value("del", item.before), "third"],
    ["After", (item) => value("ins", item.after), "third"],
  ];
  const text = (item) => item.path.map(label).join(" ");
  return [
    hint(count(items.length, "change")),
    paged(items, {
      what: "changes",
      size: 20,
      text,
      draw: (page) => table("Changes", columns, page),
    }),
  ];
}

function history({ model, outline, signal }, revisions) {
  const { element, show } = answer(signal);
  function compare({ against, revision }) {
    const address = withQuery(`${revisionAddress(model.name, revision)}/diff`, { against });
    show(
      address,
      (options) => get(address, options),
      (found) => differences(outline, found),
    );
  }
  const options = revisions.map(({ revision }) => [revision, `Revision ${revision}`]);
  const chooser = filters(
    "Revisions",
    [select("From", "against", options), select("To", "revision", options)],
    compare,
  );
  function showChangesOf(revision) {
    chooser.elements.against.value = revision - 1;
    chooser.elements.revision.value = revision;
    compare({ against: revision - 1, revision });
  }
  const columns = [
    ["Revision", (each) => [each.revision, each.message && h("small", each.message)]],
    ["By", (each) => [each.created_by, h("small", time(each.created_at))]],
    actionsColumn(
      ({ revision }) =>
        revision > 1 &&
        button("Changes", () => showChangesOf(revision), {
          class: "small",
          "aria-label": `Changes in revision ${revision}`,
        }),
    ),
  ];
  if (revisions.length > 1) showChangesOf(revisions[0].revision);
  return h(
    "div.columns",
    card(
      "Revisions",
      paged(revisions, {
        what: "revisions",
        size: 10,
        draw: (page) => table("Revisions", columns, page),
      }),
    ),
    card(
      "Changes",
      revisions.length > 1
        ? [chooser, element]
        : empty(
            "There is only one revision",
            "Edit the model or upload another, and the changes appear here.",
          ),
    ),
  );
}

export function revisionsTab(page) {
  const ask = (options) =>
    everyItem(path`/v1/models/${page.model.name}/revisions?limit=1000`, options);
  return fetched(page.signal, ask, (revisions) => history(page, revisions.toReversed()));
}
