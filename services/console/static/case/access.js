// Who may see a case; and for an admin, its holds, its erasure and who has read it.

import { readLog } from "../admin/read-log.js";
import { call, get, post } from "../lib/api.js";
import { caller, may } from "../lib/caller.js";
import { button, fill, h } from "../lib/dom.js";
import { time } from "../lib/format.js";
import { nameOf, person } from "../lib/people.js";
import { path, withQuery } from "../lib/urls.js";
import { answer } from "../ui/answer.js";
import { ask, ended } from "../ui/dialogs.js";
import { input } from "../ui/forms.js";
import { actionsColumn, card, cardWith, hint, item, table } from "../ui/layout.js";
import { listing } from "../ui/listing.js";
import { badge, empty } from "../ui/notices.js";
import { saver } from "./settings.js";

const MOST_OFFERED = 6;

function restrict(live) {
  const [save, life] = [saver(live), new AbortController()];
  const chosen = new Set(live.details.restricted_to ?? [caller.principal]);
  const [list, found] = [h("ul.rows"), answer(life.signal)];
  const toggle = (principal, text, name) =>
    button(
      text,
      () => {
        if (!chosen.delete(principal)) chosen.add(principal);
        draw();
      },
      { class: "small", key: principal, "aria-label": `${text} ${name}` },
    );
  const search = input("Find a person or a system", "", {
    type: "search",
    maxlength: 255,
    oninput: draw,
  });

  function draw() {
    const row = (principal) =>
      item(
        person(principal),
        principal === caller.principal ? badge("You") : toggle(principal, "Remove", principal),
      );
    fill(list, [...chosen].map(row));
    const offer = (each) =>
      item(
        [nameOf(each), each.name && h("small", each.principal)],
        toggle(each.principal, "Add", nameOf(each)),
      );
    const address = withQuery("/v1/people", { q: search.querySelector("input").value.trim() });
    found.show(
      Symbol(),
      (options) => get(address, options),
      ({ items }) => {
        const others = items.filter(({ principal }) => !chosen.has(principal));
        return others.length
          ? [
              h("ul.rows", others.slice(0, MOST_OFFERED).map(offer)),
              others.length > MOST_OFFERED && hint("Type a name to find others."),
            ]
          : hint(
              "Nobody else is found. A person is known here once they have a key or have signed in.",
            );
      },
    );
  }

  draw();
  const why = hint(
    "To anyone else, admins included, the case does not exist. Add any lab or system that sends it results.",
  );
  const actions = [
    ["Restrict it to these", () => save({ restricted_to: [...chosen] }, "The case is restricted.")],
    live.details.restricted_to && [
      "Open it to the whole agency",
      () => save({ restricted_to: null }, "The restriction is lifted."),
      "danger",
    ],
  ];
  ended(
    ask("Who may see this case", [why, list, search, found.element], actions.filter(Boolean)),
  ).then(() => life.abort());
}

function restrictionCard(live) {
  const list = live.details.restricted_to;
  return cardWith(
    "Who may see it",
    may("manage_cases") &&
      button(list ? "Change the list" : "Restrict", () => restrict(live), {
        class: "small",
        key: "restrict",
      }),
    list
      ? [
          h("p", badge("Restricted", "info"), " Only these:"),
          h(
            "ul.bullets",
            list.map((each) => h("li", person(each))),
          ),
        ]
      : h("p", "Everyone in the agency whose role may read cases."),
  );
}

function holdsCard({ address }, signal) {
  const done = (text) => {
    list.reload();
    return text;
  };
  const place = () =>
    ask(
      "Place a legal hold",
      input("Reason", "reason", { required: true, hint: "Such as an order's number." }),
      [
        [
          "Place the hold",
          (body) =>
            post(`${address}/holds`, body, { once: true }).then(() => done("The hold is placed.")),
        ],
      ],
    );
  const release = (hold) =>
    ask(
      "Release the hold?",
      [h("p.subject", hold.reason), h("p", "Once it has no hold, the case can be erased.")],
      [
        [
          "Release",
          () =>
            call("DELETE", `${address}/holds${path`/${hold.id}`}`).then(() =>
              done("The hold is released."),
            ),
          "danger",
        ],
      ],
    );
  const stamp = (when, by) => h("small", time(when), " by ", person(by));
  const columns = [
    ["Reason", (hold) => [hold.reason, stamp(hold.placed_at, hold.placed_by)]],
    [
      "Status",
      (hold) =>
        hold.released_at
          ? [badge("Released"), stamp(hold.released_at, hold.released_by)]
          : badge("In force", "warning"),
    ],
    actionsColumn(
      (hold) =>
        !hold.released_at &&
        button("Release", () => release(hold), {
          class: "small",
          key: hold.id,
          "aria-label": `Release ${hold.reason}`,
        }),
    ),
  ];
  const list = listing(signal, {
    what: "holds",
    draw: (holds) => table("Holds", columns, holds),
    none: () => empty("There are no holds", "A hold keeps the case from being erased."),
  });
  list.load(`${address}/holds`);
  return cardWith("Legal holds", button("Place a hold", place, { class: "small" }), list.element);
}

function erase(live) {
  const { version } = live.details;
  async function send({ reason, typed }) {
    if (typed !== live.id) throw new Error(`To erase it, type its id exactly: ${live.id}.`);
    await post(`${live.address}/erasure`, { reason, seen_version: version }, { once: true }).catch(
      (error) => {
        if (error.code === "changed-since")
          Object.assign(error, {
            isFinal: true,
            advice: "Look at the case again before you erase it.",
          });
        throw error;
      },
    );
    location.hash = "#/records";
    return "The case is erased.";
  }
  const fields = [
    h("p.subject", live.details.title || live.id),
    h(
      "p",
      "Its events, findings and assessments are removed for good. Its id can never be used again.",
    ),
    input("Reason", "reason", {
      required: true,
      hint: "This is kept, so leave people's names out of it.",
    }),
    input(`Type the case's id, ${live.id}`, "typed", { required: true }),
  ];
  ask("Erase the case?", fields, [["Erase it for good", send, "danger"]]);
}

export function accessTab(live, signal) {
  const restriction = h("div");
  const records = may("manage_records") && {
    holds: holdsCard(live, signal),
    erasure: cardWith(
      "Erasure",
      button("Erase the case", () => erase(live), { class: "small danger" }),
      hint("This cannot be undone. It is refused while a hold is in force."),
    ),
    reads: card("Who has read it", readLog(signal, { case: live.id }).element),
  };
  return {
    element: records
      ? h(
          "div.columns",
          h("div.stack.cards", restriction, records.holds, records.erasure),
          records.reads,
        )
      : restriction,
    update: () => fill(restriction, restrictionCard(live)),
  };
}
