// The top of a case: what it is, whether the screen is current, and what can be done to all of it.

import { may } from "../lib/caller.js";
import { button, changeDetector, fill, h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { newerRevision } from "../lib/outline.js";
import { QUIETLY, onPulse } from "../lib/pulse.js";
import { path } from "../lib/urls.js";
import { link } from "../ui/layout.js";
import { badge, illustrative } from "../ui/notices.js";
import { moveCase } from "./move.js";
import { changeSettings } from "./settings.js";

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
  let newest = null;

  async function findNewest() {
    const { model, revision } = live.details;
    const found = await newerRevision(model, revision, { signal, ...QUIETLY });
    if (found?.digest === newest?.digest && found?.revision === newest?.revision) return;
    newest = found;
    update();
  }
  onPulse(signal, findNewest, { atOnce: true });

  function drawDetails() {
    const { id, reference, model, revision, restricted_to } = live.details;
    const move = () => moveCase(live, newest.revision);
    const mayMove =
      newest?.name === model &&
      newest.revision > revision &&
      newest.kind !== "module" &&
      may("manage_cases") &&
      !live.supposed;
    fill(title, live.details.title || id);
    fill(
      details,
      h("span", `Case ${id}`),
      reference && h("span", reference),
      h("span", words(live.details.status)),
      h("span", link(path`#/models/${model}`, model), `, revision ${revision}`),
      mayMove &&
        button(`Move to revision ${newest.revision}`, move, { class: "small", key: "move" }),
      restricted_to && badge("Restricted", "info"),
      live.stored?.model?.illustrative && illustrative(),
    );
  }

  function update() {
    if (detailsDiffer(live.details, live.stored, live.supposed, newest)) drawDetails();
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
