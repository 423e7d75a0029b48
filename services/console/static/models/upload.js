// Adding a model: from a file, or as a new framework.

import { call, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { facts } from "../lib/facts.js";
import { path, withQuery } from "../lib/urls.js";
import { ask } from "../ui/dialogs.js";
import { checkbox, input, select, slugInput } from "../ui/forms.js";
import { hint } from "../ui/layout.js";
import { idFrom } from "./draft.js";

const modelAddress = (name) => path`/v1/models/${name}`;

/** A PUT replaces whatever has the name, which adding a model must not do by accident. */
async function refuseTaken(name) {
  try {
    await get(`${modelAddress(name)}/revisions?limit=1`);
  } catch (error) {
    if (error.status === 404) return;
    throw error;
  }
  throw new Error(
    `There is already a model “${name}”. Choose another name, or open it and upload a revision.`,
  );
}

/** With `revised`, the file is that model's next revision. `stored` is then told. */
export function uploadModel(revised, stored) {
  function onchange({ target: { files, form } }) {
    const [, stem, suffix] = /^(.*?)(\.[^.]*)?$/.exec(files[0]?.name ?? "");
    form.elements.format.value = facts.SUFFIXES[suffix?.toLowerCase()] ?? "";
    if (!revised) form.elements.name.value ||= idFrom(stem);
  }

  async function upload({ file, name = revised.name, format, message }) {
    if (!revised) await refuseTaken(name);
    const address = withQuery(modelAddress(name), {
      format,
      message,
      base_revision: revised?.revision,
    });
    const { revision } = await call("PUT", address, { body: file });
    await stored?.();
    location.hash = path`#/models/${name}/check`;
    return revision === revised?.revision
      ? "The file changes nothing."
      : `Stored as revision ${revision}.`;
  }

  const formats = [
    ["", "Choose"],
    ...facts.FORMATS.map((format) => [format, format.toUpperCase()]),
  ];
  const fields = [
    input("File", "file", {
      type: "file",
      required: true,
      onchange,
      hint: "JSON, YAML, a matrix in CSV or XLSX, or a Hugin, GeNIe, Netica, AgenaRisk or BIF file.",
    }),
    !revised && slugInput("Name", "name"),
    select("Format", "format", formats, { required: true }),
    input("What this is, or what changed (optional)", "message"),
    hint("The file is checked first. If it has an error, nothing is stored."),
  ];
  ask(revised ? "Upload a revision" : "Upload a model", fields, [["Check and store", upload]]);
}

export function newFramework() {
  async function create({ name, label = "", prior, illustrative }) {
    await refuseTaken(name);
    const body = {
      kind: "framework",
      illustrative,
      hypotheses: [{ id: idFrom(label) || "hypothesis", label, prior }],
    };
    await call("PUT", modelAddress(name), { body });
    location.hash = path`#/models/${name}`;
  }
  const fields = [
    slugInput("Name", "name"),
    h(
      "div.pair",
      input("First hypothesis", "label", { required: true }),
      input("Its prior", "prior", { placeholder: "even" }),
    ),
    checkbox("Its probabilities are only illustrative", "illustrative", { checked: true }),
  ];
  ask("New framework", fields, [["Create", create]]);
}
