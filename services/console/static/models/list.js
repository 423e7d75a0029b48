// The agency's models.

import { may } from "../lib/caller.js";
import { button, h } from "../lib/dom.js";
import { time, words } from "../lib/format.js";
import { person } from "../lib/people.js";
import { path, rememberQuery } from "../lib/urls.js";
import { filters, input, valuesOf } from "../ui/forms.js";
import { link, pageHeading, table } from "../ui/layout.js";
import { listing } from "../ui/listing.js";
import { empty, illustrative } from "../ui/notices.js";
import { newFramework, uploadModel } from "./upload.js";

const COLUMNS = [
  ["Model", (model) => link(path`#/models/${model.name}`, model.name)],
  ["Kind", (model) => [words(model.kind), " ", model.illustrative && illustrative()]],
  ["Latest revision", (model) => [model.revision, model.message && h("small", model.message)]],
  ["Changed", (model) => [time(model.created_at), h("small", "by ", person(model.created_by))]],
];

export default function modelsPage({ query, signal }) {
  const mayAdd = may("manage_models");
  const list = listing(signal, {
    what: "models",
    draw: (items) => table("Models", COLUMNS, items),
    none: () =>
      valuesOf(search).q
        ? empty("No models match", "Try fewer or other letters.")
        : empty(
            "There are no models yet",
            mayAdd ? "Upload a file, or start a new framework." : "A modeller can add one.",
          ),
  });
  const search = filters(
    "Models",
    input("Search", "q", { type: "search", maxlength: 255, value: query.q }),
    (values) => {
      rememberQuery(values);
      list.load("/v1/models", values);
    },
  );
  list.load("/v1/models", valuesOf(search));
  const actions = mayAdd && [
    button("New framework", newFramework),
    button("Upload a model", () => uploadModel(), { class: "primary" }),
  ];
  return {
    title: "Models",
    element: [pageHeading("Models", null, actions), h("section.card", search, list.element)],
  };
}
