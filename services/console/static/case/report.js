// The printable report, and the bundle that lets someone else check the case.

import { get } from "../lib/api.js";
import { h, saveFile } from "../lib/dom.js";
import { facts } from "../lib/facts.js";
import { words } from "../lib/format.js";
import { withQuery } from "../lib/urls.js";
import { answer } from "../ui/answer.js";
import { checkbox, form, valuesOf } from "../ui/forms.js";
import { card, figures } from "../ui/layout.js";

// Kept for as long as the browser tab, and for every case: a tick that is lost discloses a name.
const KEPT = "withhold";

export function reportTab(live, signal) {
  const { element, show } = answer(signal, "Writing the report…");

  const ticked = () => facts.FREE_TEXT.filter((field) => valuesOf(choices)[field]);
  const addressOf = (file) =>
    withQuery(`${live.address}/${file}`, { version: live.details.version, withhold: ticked() });

  function onchange() {
    sessionStorage.setItem(KEPT, ticked());
    // Until the new report is ready, the old one would show, and print, what is now withheld.
    for (const each of element.querySelectorAll("iframe, a")) each.remove();
    update();
  }

  const download = (file, ending) => async () => {
    const name = `${live.id}-${live.details.version}.${ending}`;
    saveFile(await get(addressOf(file), { signal }), name);
  };

  function update() {
    const [address, { version }] = [addressOf("report"), live.details];
    // Once the job is done, the same address answers the frame at once.
    show(
      address,
      (options) => get(address, options),
      () =>
        figures(
          `The report at version ${version}`,
          h(
            "p",
            h("a", { href: address, target: "_blank" }, "Open it in a tab of its own, to print"),
          ),
          h("iframe.report", { src: address, title: "The case report" }),
        ),
    );
  }

  const kept = sessionStorage.getItem(KEPT)?.split(",") ?? [];
  const withheld = h(
    "fieldset.inline",
    { onchange },
    h("legend", "Withhold"),
    facts.FREE_TEXT.map((field) =>
      checkbox(words(field), field, { checked: kept.includes(field) }),
    ),
  );
  const choices = form(withheld, [
    ["Download the report", download("report", "html")],
    ["Download the bundle", download("bundle", "bundle.json"), ""],
  ]);
  return { element: h("div.stack", card("Disclosure", choices), element), update };
}
