// Adding a model or a revision from a file, and starting a new framework.

import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { facts } from "../lib/facts.js";
import { path, withQuery } from "../lib/urls.js";
import { ask } from "../ui/dialogs.js";
import { checkbox, input, select, slugInput } from "../ui/forms.js";
import { hint } from "../ui/layout.js";
import { sendWithChoices } from "./clashes.js";
import { newId, slugOf } from "./draft.js";

const LAST_CHOICE = "illustrative";
const WHOLE = "whole";
const put = (name, query, body) =>
  call("PUT", withQuery(path`/v1/models/${name}`, query), { body, once: true });

/** A revision keeps what its model is. A new model starts from what the last upload was. */
function illustrativeField(revised) {
  const options = [
    ["", "As the file says; if it does not, illustrative"],
    ["true", "Illustrative: not for real cases"],
    ["false", "Fit for real cases"],
  ];
  const value = revised ? String(revised.illustrative) : (localStorage.getItem(LAST_CHOICE) ?? "");
  return select("Its probabilities are", "illustrative", options, { value });
}

/** What to ask when the service will not take a file as the next revision by itself. */
function questionFor(code, { revision, kind }) {
  if (code === "other-kind") {
    const text = `Replace the ${kind} with it. Cases stay on their revisions.`;
    return checkbox(text, "isReplacing", { required: true });
  }
  const earlier = Array.from({ length: revision }, (_, ago) => revision - ago).map((each) => [
    each,
    `Revision ${each}`,
  ]);
  const options = [["", "Choose"], ...earlier, [WHOLE, "None: replace the whole model with it"]];
  const why = "What others have stored since that revision is kept.";
  return select("It was made from", "base", options, { required: true, hint: why });
}

/** With `revised`, the file is that model's next revision. `stored` is then told. */
export function uploadModel(revised, outline, stored) {
  const question = h("div");

  function onchange({ target: { files, form } }) {
    const [, stem, suffix] = /^(.*?)(\.[^.]*)?$/.exec(files[0]?.name ?? "");
    form.elements.format.value = facts.SUFFIXES[suffix?.toLowerCase()] ?? "";
    if (!revised) form.elements.name.value ||= slugOf(stem);
    fill(question);
  }

  function placing({ isReplacing, base }) {
    if (!revised) return { replaces: 0 };
    return isReplacing || base === WHOLE
      ? { replaces: revised.revision }
      : { strict: true, base_revision: base };
  }

  async function upload(values) {
    const { file, name = revised.name, format, message, illustrative } = values;
    const send = (choices) =>
      put(name, { format, message, illustrative, ...placing(values), ...choices }, file);
    const { revision, created } = await sendWithChoices(name, outline, send).catch((error) => {
      if (["other-kind", "no-base"].includes(error.code)) {
        fill(question, questionFor(error.code, revised));
        error.title = "Not stored yet";
      }
      error.labels = null; // Whoever mends the file needs its own names.
      throw error;
    });
    localStorage.setItem(LAST_CHOICE, illustrative ?? "");
    await stored?.();
    location.hash = path`#/models/${name}/check`;
    return created ? `Stored as revision ${revision}.` : "The file changes nothing.";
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
    illustrativeField(revised),
    input("What this is, or what changed (optional)", "message"),
    hint(
      "The file is checked first. If it has an error, nothing is stored.",
      revised && " If it was downloaded from here, what others have stored since is kept.",
    ),
    question,
  ];
  ask(revised ? "Upload a revision" : "Upload a model", fields, [["Check and store", upload]]);
}

export function newFramework() {
  async function create({ name, label = "", prior, illustrative }) {
    const hypotheses = [{ id: newId(label), label, prior }];
    await put(name, { replaces: 0 }, { kind: "framework", illustrative, hypotheses });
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
