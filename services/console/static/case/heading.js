// The top of a case: what it is, whether the screen is current, and what can be done to all of it.

import { everyItem } from "../lib/api.js";
import { may } from "../lib/caller.js";
import { button, changeDetector, fill, h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { path, withQuery } from "../lib/urls.js";
import { link } from "../ui/layout.js";
import { badge, illustrative } from "../ui/notices.js";
import { changeSettings, moveCase } from "./settings.js";

function currency(live) {
  if (live.trouble) return ["Not live: out of touch", "danger"];
  if (live.whatIfTrouble) return ["What-if not worked out", "danger"];
  if (live.isStale) return ["Recomputing…", "warning"];
  if (live.assessment?.status === "failed") return ["Assessment failed", "danger"];
  if (live.supposed) return ["What-if: nothing is stored", "supposed"];
  return [`Live · version ${live.details.version}`, "good"];
}

export function caseHeading(live, signal) {
  const [title, details, status] = [
    h("h1"),
    h("p.details"),
    h("span.currency", { role: "status" }),
  ];
  const whatIf = button("What if…", () => live.setWhatIf(!live.supposed));
  const settings = may("manage_cases") && button("Settings", () => changeSettings(live));
  const [detailsDiffer, statusDiffers] = [changeDetector(), changeDetector()];
  let model = null;

  async function findModel(name) {
    model = { name };
    // Without this, the page only lacks the offer of a newer revision.
    const found = await everyItem(withQuery("/v1/models", { q: name }), { signal }).catch(() => []);
    if (model.name === name) model = found.find((each) => each.name === name) ?? model;
    update();
  }

  function drawDetails() {
    const { id, reference, revision, restricted_to } = live.details;
    const move = () => moveCase(live, model.revision);
    const mayMove = model.revision > revision && may("manage_cases") && !live.supposed;
    fill(title, live.details.title || id);
    fill(
      details,
      h("span", `Case ${id}`),
      reference && h("span", reference),
      h("span", words(live.details.status)),
      h("span", link(path`#/models/${model.name}`, model.name), `, revision ${revision}`),
      mayMove &&
        button(`Move to revision ${model.revision}`, move, { class: "small", key: "move" }),
      restricted_to && badge("Restricted", "info"),
      live.stored?.model?.illustrative && illustrative(),
    );
  }

  function update() {
    if (model?.name !== live.details.model) findModel(live.details.model);
    if (detailsDiffer(live.details, live.stored, live.supposed, model)) drawDetails();
    whatIf.ariaPressed = String(Boolean(live.supposed));
    if (settings) settings.disabled = Boolean(live.supposed);
    const [text, kind] = currency(live);
    if (statusDiffers(text)) fill(status, badge(text, kind));
  }

  return {
    element: h(
      "div.page-heading",
      h("div", title, details),
      h("div.actions", status, whatIf, settings),
    ),
    update,
  };
}
