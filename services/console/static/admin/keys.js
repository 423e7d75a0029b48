// The agency's keys.

import { call, post } from "../lib/api.js";
import { caller } from "../lib/caller.js";
import { button, h } from "../lib/dom.js";
import { facts } from "../lib/facts.js";
import { time, words } from "../lib/format.js";
import { path } from "../lib/urls.js";
import { ask, revealOnce } from "../ui/dialogs.js";
import { input, select } from "../ui/forms.js";
import { actionsColumn, pageHeading, table } from "../ui/layout.js";
import { listing } from "../ui/listing.js";
import { badge, empty } from "../ui/notices.js";

const MAY = {
  reporter: "sends results, and sees nothing",
  viewer: "reads cases and models",
  analyst: "also opens cases and records results",
  modeller: "also changes models",
  admin: "also manages keys",
};

export default function keysPage({ signal }) {
  function create() {
    async function send(values) {
      const { key } = await post("/v1/keys", values, { once: true });
      list.reload();
      revealOnce("The new key", key);
    }
    const fields = [
      input("Holder", "principal", {
        hint: "Shown in audit trails for good, so use a staff number or a system's name. Reuse one to replace its key.",
      }),
      select(
        "Role",
        "role",
        facts.ROLES.map((role) => [role, `${words(role)}: ${MAY[role]}`]),
        { value: "viewer" },
      ),
    ];
    ask("New key", fields, [["Create the key", send]]);
  }

  function revoke({ id, principal }) {
    async function send() {
      await call("DELETE", path`/v1/keys/${id}`);
      list.reload();
      return "The key is revoked.";
    }
    const text = `This key of ${principal} stops working at once, and so does every sign-in made with it. That cannot be undone.`;
    ask(
      "Revoke the key?",
      [
        h("p", text),
        id === caller.key_id && h("p", h("strong", "You are signed in with this key.")),
      ],
      [["Revoke", send, "danger"]],
    );
  }

  const columns = [
    [
      "Holder",
      (key) => [
        key.principal,
        " ",
        key.id === caller.key_id && badge("In use here", "info"),
        h("small", h("code", key.id)),
      ],
    ],
    ["Role", (key) => words(key.role)],
    ["Created", (key) => time(key.created_at)],
    [
      "Status",
      (key) =>
        key.revoked_at
          ? [badge("Revoked"), h("small", time(key.revoked_at))]
          : badge("Active", "good"),
    ],
    actionsColumn(
      (key) =>
        !key.revoked_at &&
        button("Revoke", () => revoke(key), {
          class: "small",
          "aria-label": `Revoke ${key.id} of ${key.principal}`,
        }),
    ),
  ];
  const list = listing(signal, {
    what: "keys",
    draw: (keys) => table("Keys", columns, keys),
    none: () => empty("There are no keys", "Create one for each person or system that needs it."),
  });
  list.load("/v1/keys");
  const heading = pageHeading(
    "Keys",
    "Each person and each system needs a key of their own.",
    button("New key", create, { class: "primary" }),
  );
  return { title: "Keys", element: [heading, h("section.card", list.element)] };
}
