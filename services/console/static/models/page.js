// A model: its matrix or its network, its check, and its revisions.

import { openCase } from "../cases/open.js";
import { get } from "../lib/api.js";
import { may } from "../lib/caller.js";
import { button, fill, h, saveFile } from "../lib/dom.js";
import { facts } from "../lib/facts.js";
import { words } from "../lib/format.js";
import { loadOutline } from "../lib/outline.js";
import { path, withQuery } from "../lib/urls.js";
import { ask } from "../ui/dialogs.js";
import { checkbox, select } from "../ui/forms.js";
import { graphView } from "../ui/graph.js";
import { card, hint, pageHeading } from "../ui/layout.js";
import { illustrative } from "../ui/notices.js";
import { chooseTab, tabLinks } from "../ui/tabs.js";
import { checkTab } from "./check.js";
import { matrixTab } from "./matrix.js";
import { revisionsTab } from "./revisions.js";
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

function tabsOf({ kind, document }) {
  const hasMatrix = kind === "framework" || (kind === "module" && !document.nodes);
  return [
    hasMatrix && { id: "", label: "Matrix", create: matrixTab },
    kind !== "module" && { id: hasMatrix ? "network" : "", label: "Network", create: networkTab },
    { id: "check", label: "Check", create: checkTab },
    { id: "revisions", label: "Revisions", create: revisionsTab },
  ].filter(Boolean);
}

function download({ name, revision, kind }) {
  async function save(values) {
    const file = await get(withQuery(path`/v1/models/${name}/export`, { ...values, revision }));
    saveFile(file, `${name}-${revision}.${values.format}`);
  }
  const formats = facts.EXPORTS.map((format) => [format, format.toUpperCase()]);
  const flatten =
    kind === "framework" && checkbox("As an ordinary network, for other programs", "as_network");
  ask("Download the model", [select("Format", "format", formats), flatten], [["Download", save]]);
}

export default async function modelPage({ id, signal }) {
  const element = h("div");
  let [model, outline, wanted] = [];

  async function load() {
    const found = await get(path`/v1/models/${id}`, { signal });
    outline = found.kind === "module" ? null : await loadOutline(id, found.revision);
    model = found;
  }

  async function reload() {
    await load();
    showTab(wanted);
  }

  function showTab(tabId) {
    wanted = tabId;
    const tabs = tabsOf(model);
    const tab = chooseTab(tabs, wanted);
    const heading = pageHeading(
      id,
      [
        h("span", words(model.kind)),
        h("span", `Revision ${model.revision}`),
        model.illustrative && illustrative(),
      ],
      button("Download", () => download(model)),
      may("manage_models") &&
        button("Upload a revision", () => uploadModel(model, reload), { key: "upload" }),
      may("manage_cases") &&
        outline &&
        button("New case", () => openCase([model]), { class: "primary" }),
    );
    const description =
      model.document.description && h("p.hint.description", model.document.description);
    fill(
      element,
      heading,
      description,
      tabLinks("Model", path`#/models/${id}`, tabs, tab),
      tab.create({ model, outline, signal, reload }),
    );
  }

  await load();
  return { title: id, element, showTab };
}
