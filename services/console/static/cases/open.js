// Opening a case from a model.

import { post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { loadOutline } from "../lib/outline.js";
import { path } from "../lib/urls.js";
import { ask, tell } from "../ui/dialogs.js";
import { input, select, slugInput } from "../ui/forms.js";
import { link } from "../ui/layout.js";
import { problem } from "../ui/notices.js";

export function openCase(models) {
  if (!models.length) {
    return tell(
      "New case",
      h(
        "p",
        "A case needs a model, and there is none yet. A modeller can add one under ",
        link("#/models", "Models"),
        ".",
      ),
    );
  }
  const hypothesis = h("div");
  const model = select(
    "Model",
    "model",
    models.map(({ name }) => [name, name]),
    { onchange: offerHypotheses },
  );

  async function offerHypotheses() {
    const control = model.querySelector("select");
    const { name, revision } = models[control.selectedIndex];
    fill(hypothesis);
    try {
      const outline = await loadOutline(name, revision);
      const own = outline.hypothesis.length
        ? `The model's: ${outline.hypothesis.map(outline.label).join("; ")}`
        : "Choose one";
      const options = [["", own], ...outline.options(outline.candidates)];
      if (control.value === name)
        fill(
          hypothesis,
          select("Hypothesis", "hypothesis", options, { required: !outline.hypothesis.length }),
        );
    } catch (error) {
      fill(
        hypothesis,
        problem(error, "The model's hypotheses could not be listed", offerHypotheses),
      );
    }
  }

  async function open(values) {
    await post("/v1/cases", values);
    location.hash = path`#/cases/${values.id}`;
  }

  offerHypotheses();
  const fields = [
    slugInput("Case id", "id"),
    input("Title", "title", { maxlength: 1000 }),
    input("Reference", "reference", {
      maxlength: 255,
      hint: "Your force's own number, such as 12345/27.",
    }),
    model,
    hypothesis,
  ];
  ask("New case", fields, [["Open the case", open]]);
}
