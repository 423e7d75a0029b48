// The agency's keys.

import { call, everyItem, post } from "../lib/api.js";
import { caller, signIn } from "../lib/caller.js";
import { button, h } from "../lib/dom.js";
import { facts } from "../lib/facts.js";
import { count, time, words } from "../lib/format.js";
import { path, rememberQuery, withQuery } from "../lib/urls.js";
import { ask, revealOnce, secretField } from "../ui/dialogs.js";
import { checkbox, filters, input, select, valuesOf } from "../ui/forms.js";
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

/** The service refuses the last admin key at first. The user must then say that they mean it. */
function revoker() {
  const sure = checkbox("Revoke it even so", "isSure");
  sure.hidden = true;
  async function revoke({ id }, { isSure }) {
    try {
      await call("DELETE", withQuery(path`/v1/keys/${id}`, { keep_an_admin: !isSure }));
    } catch (error) {
      if (error.code === "last-admin-key") [sure.hidden, error.title] = [false, "Not revoked yet"];
      throw error;
    }
  }
  return { field: sure, revoke };
}

/** The holder's earlier keys are revoked only once the new one has been seen, and can be copied. */
function reveal(created, earlier, reload) {
  if (!earlier.length) return revealOnce("The new key", created.key);
  const { field, revoke } = revoker();
  async function replace(values) {
    if (earlier.some(({ id }) => id === caller.key_id) && created.role === "admin")
      await signIn(created.key);
    for (const key of earlier) await revoke(key, values);
    reload();
    return "Only the new key works now.";
  }
  const text = `${created.principal} also has ${count(earlier.length, "earlier key")}, still active.`;
  ask(
    "The new key",
    [secretField("The new key", created.key), h("p", h("strong", text)), field],
    [
      [
        earlier.length > 1 ? "Revoke the earlier keys" : "Revoke the earlier key",
        replace,
        "danger",
      ],
    ],
    "Leave them all active",
  );
}

function create(reload, replaced = { role: "viewer" }) {
  async function send(values) {
    const query = { q: values.principal, status: "active", limit: 1000 };
    const alike = values.principal ? await everyItem(withQuery("/v1/keys", query)) : [];
    const created = await post("/v1/keys", values, { once: true });
    reload();
    reveal(
      created,
      alike.filter((key) => key.principal === created.principal),
      reload,
    );
  }
  const fields = [
    input("Holder", "principal", {
      value: replaced.principal,
      hint: "Shown in audit trails for good, so use a staff number or a system's name. If they have a key already, you are asked whether to revoke it.",
    }),
    select(
      "Role",
      "role",
      facts.ROLES.map((role) => [role, `${words(role)}: ${MAY[role]}`]),
      { value: replaced.role },
    ),
  ];
  ask("New key", fields, [["Create the key", send]]);
}

function confirmRevoking(reload, key) {
  const { field, revoke } = revoker();
  async function send(values) {
    await revoke(key, values);
    reload();
    return "The key is revoked.";
  }
  const text = `This key of ${key.principal} stops working at once, and so does every sign-in made with it. That cannot be undone.`;
  const own = key.id === caller.key_id && h("p", h("strong", "You are signed in with this key."));
  ask("Revoke the key?", [h("p", text), own, field], [["Revoke", send, "danger"]]);
}

export default function keysPage({ query, signal }) {
  const action = (label, act, key) =>
    button(label, () => act(list.reload, key), {
      class: "small",
      key: `${label} ${key.id}`,
      "aria-label": `${label} ${key.id} of ${key.principal}`,
    });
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
        !key.revoked_at && [action("Replace", create, key), action("Revoke", confirmRevoking, key)],
    ),
  ];
  const list = listing(signal, {
    what: "keys",
    draw: (keys) => table("Keys", columns, keys),
    none: () => empty("No keys match", "Change the search, or create a key."),
  });
  const search = filters(
    "Keys",
    [
      input("Search", "q", {
        type: "search",
        placeholder: "Holder, id or role",
        maxlength: 255,
        value: query.q,
      }),
      select("Status", "status", [["", "Any"], "active", "revoked"], { value: query.status }),
    ],
    (values) => {
      rememberQuery(values);
      list.load("/v1/keys", values);
    },
  );
  list.load("/v1/keys", valuesOf(search));
  const heading = pageHeading(
    "Keys",
    "Each person and each system needs a key of their own.",
    button("New key", () => create(list.reload), { class: "primary" }),
  );
  return { title: "Keys", element: [heading, h("section.card", search, list.element)] };
}
