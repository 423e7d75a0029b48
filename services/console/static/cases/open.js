// Opening a case from a model.

import { get, post } from "../lib/api.js";
import { caller } from "../lib/caller.js";
import { fill, h } from "../lib/dom.js";
import { time } from "../lib/format.js";
import { loadOutline } from "../lib/outline.js";
import { path } from "../lib/urls.js";
import { usableModels } from "../models/usable.js";
import { ask, tell } from "../ui/dialogs.js";
import { checkbox, input, select, slugInput } from "../ui/forms.js";
import { link } from "../ui/layout.js";
import { problem } from "../ui/notices.js";

/** The service takes a repeated request as done, but the user must not take the old case for new. */
async function refuseTaken(id, wasLost) {
  const [{ by, recorded_at: when }] = (await get(path`/v1/cases/${id}/trail?limit=1`)).items;
  const error = new Error(`There is already a case “${id}”, opened by ${by} on ${time(when)}.`);
  error.title = wasLost ? "Your first try may have opened it" : "That id is taken";
  error.advice = ["Choose another id, or ", link(path`#/cases/${id}`, "go to that case"), "."];
  throw error;
}

function dialog(models) {
  const [hypothesis, lost] = [h("div"), new Set()];
  let revision;
  const model = select(
    "Model",
    "model",
    models.map(({ name }) => [name, name]),
    { onchange: offerHypotheses },
  );

  async function offerHypotheses() {
    const control = model.querySelector("select");
    const { name } = models[control.selectedIndex];
    revision = models[control.selectedIndex].revision;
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

  async function open({ isRestricted, ...values }) {
    const { id } = values;
    const body = {
      ...values,
      revision,
      restricted_to: isRestricted ? [caller.principal] : undefined,
    };
    const opened = await post("/v1/cases", body, { once: true }).catch(async (error) => {
      if (error.isPassing) lost.add(id);
      if (error.code === "case-id-taken")
        await refuseTaken(id, lost.has(id)).catch((found) => {
          if (!found.body) throw found; // Otherwise it is restricted, and no more can be said.
        });
      throw error;
    });
    if (opened.repeated) await refuseTaken(id, lost.has(id));
    location.hash = path`#/cases/${id}`;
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
    checkbox("Only I may see it, until I add others", "isRestricted"),
  ];
  ask("New case", fields, [["Open the case", open]]);
}

/** With no `model`, the user chooses among those that there are now. */
export async function openCase(model) {
  try {
    const models = model ? [model] : await usableModels();
    if (document.querySelector("dialog[open]")) return; // A double click.
    if (models.length) return dialog(models);
    const where = link("#/models", "Models");
    tell(
      "New case",
      h(
        "p",
        "A case needs a model, and there is none yet. A modeller can add one under ",
        where,
        ".",
      ),
    );
  } catch (error) {
    tell("New case", problem(error, "The models could not be listed"));
  }
}
