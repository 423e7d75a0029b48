// Storing a draft as a revision.

import { call, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { plain } from "../lib/format.js";
import { path } from "../lib/urls.js";
import { ask } from "../ui/dialogs.js";
import { table } from "../ui/layout.js";

/** The entry, and the cell within it, that a refusal points at. */
export function placeOf(draft, error) {
  const [section, index, field, hypothesis, row] = (error.body?.errors?.[0]?.pointer ?? "")
    .split("/")
    .slice(1)
    .map((step) => decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~"));
  const id = ["hypotheses", "indicators"].includes(section)
    ? [...draft[section].keys()][index]
    : undefined;
  return (
    id && {
      section,
      id,
      hypothesis: field === "links" ? hypothesis : undefined,
      state: row?.slice("if_".length),
    }
  );
}

/** `stored` gets the new revision. If others changed the same numbers, the user chooses. */
export async function saveDraft(draft, message, stored) {
  const address = path`/v1/models/${draft.name}`;
  const send = async (base_revision) =>
    stored(
      await call("PATCH", address, { body: { base_revision, changes: draft.patch, message } }),
    );
  const { revision: current } = await get(address);
  try {
    await send(draft.revision);
  } catch (error) {
    const conflicts = error.body?.conflicts;
    if (!conflicts) throw error;
    const columns = [
      [
        "What",
        (each) =>
          each.path
            .slice(1)
            .filter((step) => step !== "links")
            .map((step) => draft.label(step).replace(/^if_/, "if "))
            .join(" › "),
      ],
      ["Theirs", (each) => plain(each.current)],
      ["Yours", (each) => plain(each.yours)],
    ];
    const text = h(
      "p",
      "Nothing was stored, and your changes are still in the matrix. Cancel to edit them, or store yours over theirs.",
    );
    ask(
      "Someone else changed the same",
      [text, table("Clashes", columns, conflicts)],
      [["Store mine over theirs", () => send(current), "danger"]],
    );
  }
}
