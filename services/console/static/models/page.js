// A model: its matrix or its tables, its network, its check, and its revisions.

import { openCase } from "../cases/open.js";
import { get } from "../lib/api.js";
import { may } from "../lib/caller.js";
import { button, fill, h, saveFile } from "../lib/dom.js";
import { facts } from "../lib/facts.js";
import { words } from "../lib/format.js";
import { useLabels } from "../lib/messages.js";
import { loadOutline, newerRevision } from "../lib/outline.js";
import { person } from "../lib/people.js";
import { QUIETLY, onPulse } from "../lib/pulse.js";
import { path, withQuery } from "../lib/urls.js";
import { ask } from "../ui/dialogs.js";
import { select } from "../ui/forms.js";
import { graphView } from "../ui/graph.js";
import { card, hint, pageHeading } from "../ui/layout.js";
import { illustrative } from "../ui/notices.js";
import { chooseTab, tabLinks } from "../ui/tabs.js";
import { checkTab } from "./check.js";
import { documentToEdit } from "./editor.js";
import { matrixTab } from "./matrix.js";
import { revisionsTab } from "./revisions.js";
import { tablesTab } from "./tables.js";
import { uploadModel } from "./upload.js";

function networkTab({ outline }) {
  const graph = graphView(outline.hypothesis[0]);
  const isHypothesis = (id) => outline.hypothesis.includes(id) || outline.hypotheses.includes(id);
  graph.show({
    outline,
    role: (id) =>
      isHypothesis(id) ? ["hypothesis", "Hypothesis"] : ["", outline.states(id).join(" / ")],
  });
  return card("The network", hint("Arrows run from cause to effect."), graph.element);
}

const fixed = (create) => (page) => ({ element: create(page) });

/** `create` gives an `element`; and an `update`, unless a new revision needs the tab made afresh. */
function tabsOf(model) {
  const [{ kind }, edited] = [model, documentToEdit(model)];
  const hasMatrix = edited.kind === "framework" || (edited.kind === "module" && !edited.nodes);
  return [
    hasMatrix && { id: "", label: "Matrix", create: matrixTab },
    kind !== "module" && {
      id: hasMatrix ? "network" : "",
      label: "Network",
      create: fixed(networkTab),
    },
    !hasMatrix && { id: kind === "module" ? "" : "tables", label: "Tables", create: tablesTab },
    { id: "check", label: "Check", create: fixed(checkTab) },
    { id: "revisions", label: "Revisions", create: fixed(revisionsTab) },
  ].filter(Boolean);
}

function download({ name, revision, kind }) {
  const isOurs = (format) => /json|yaml|csv|xlsx/.test(format);
  const holds = (format) =>
    /json|yaml/.test(format) || kind === "framework" || (kind === "network" && !isOurs(format));
  async function save({ format }) {
    const query = { format, revision, as_network: !isOurs(format) };
    const file = await get(withQuery(path`/v1/models/${name}/export`, query));
    saveFile(file, `${name}-${revision}.${format}`);
  }
  const text = (format) =>
    format.toUpperCase() +
    (isOurs(format) ? "" : `, for other programs${kind === "framework" ? ", as a network" : ""}`);
  const formats = facts.EXPORTS.filter(holds).map((format) => [format, text(format)]);
  ask("Download the model", select("Format", "format", formats), [["Download", save]]);
}

function heading({ model, outline, reload }) {
  const details = [
    h("span", words(model.kind)),
    h("span", `Revision ${model.revision}, by `, person(model.created_by)),
    model.illustrative && illustrative(),
  ];
  const action = (label, onclick, kind) => button(label, onclick, { key: label, class: kind });
  return [
    pageHeading(
      model.name,
      details,
      action("Download", () => download(model)),
      may("manage_models") &&
        action("Upload a revision", () => uploadModel(model, outline, reload)),
      may("manage_cases") && outline && action("New case", () => openCase(model), "primary"),
    ),
    model.document.description && h("p.hint.description", model.document.description),
  ];
}

export default async function modelPage({ id, signal }) {
  const [top, body] = [h("div"), h("div")];
  let [wanted, shown] = [];

  const page = {
    signal,
    take(model, outline) {
      if (!page.model || model.revision > page.model.revision)
        Object.assign(page, { model, outline });
      if (shown) draw();
    },
    async reload(options) {
      const model = await get(path`/v1/models/${id}`, { signal, ...options });
      const outline = model.kind === "module" ? null : await loadOutline(id, model.revision);
      // What a dialog shows must stay what its action applies to.
      if (options !== QUIETLY || !document.querySelector("dialog")) page.take(model, outline);
    },
  };

  function draw() {
    const tabs = tabsOf(page.model);
    const tab = chooseTab(tabs, wanted);
    fill(top, heading(page), tabLinks("Model", path`#/models/${id}`, tabs, tab));
    if (shown?.label === tab.label && shown.update) return shown.update();
    shown = { label: tab.label, ...tab.create(page) };
    fill(body, shown.element);
  }

  await page.reload();
  useLabels(signal, () => page.outline);
  onPulse(signal, async () => {
    if (await newerRevision(id, page.model.revision, { signal, ...QUIETLY }))
      await page.reload(QUIETLY);
  });
  return {
    title: id,
    element: [top, body],
    showTab(tab) {
      wanted = tab;
      draw();
    },
  };
}
