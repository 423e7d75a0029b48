// A model's revisions, and what differs between any two.

import { everyItem, get } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { time } from "../lib/format.js";
import { labelsAcross, loadOutline, revisionAddress } from "../lib/outline.js";
import { person } from "../lib/people.js";
import { path, withQuery } from "../lib/urls.js";
import { answer, fetched } from "../ui/answer.js";
import { filters, select } from "../ui/forms.js";
import { actionsColumn, card, table } from "../ui/layout.js";
import { empty } from "../ui/notices.js";
import { paged } from "../ui/pager.js";
import { changeList } from "./changes.js";

function history({ model, signal }, revisions) {
  const { element, show } = answer(signal);
  const outlineOf = (number) =>
    revisions.find((each) => each.revision === Number(number)).kind !== "module" &&
    loadOutline(model.name, number);
  function compare({ against, revision }) {
    const address = withQuery(`${revisionAddress(model.name, revision)}/diff`, { against });
    show(
      address,
      (options) => Promise.all([get(address, options), outlineOf(revision), outlineOf(against)]),
      ([{ items }, ...outlines]) => changeList(labelsAcross(...outlines), items, 20),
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
    ["Revision", (each) => [each.revision, each.message && h("small", each.message)], "counter"],
    ["By", (each) => [person(each.created_by), h("small", time(each.created_at))]],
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
    "div.columns.aside",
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
