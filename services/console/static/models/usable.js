// The models that a case can use.

import { everyItem } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { QUIETLY, onPulse } from "../lib/pulse.js";
import { select } from "../ui/forms.js";

export async function usableModels(options) {
  const models = await everyItem("/v1/models?limit=1000", options);
  return models
    .filter((model) => model.kind !== "module")
    .sort((one, other) => one.name.localeCompare(other.name));
}

/** A filter by model, which gains new models as they are stored. */
export async function modelFilter(signal, value) {
  const field = select("Model", "model", [["", "Any"]]);
  const control = field.querySelector("select");
  async function offer(options) {
    const models = await usableModels({ signal, ...options });
    const offered = new Set([...control.options].map((option) => option.value));
    for (const [place, { name }] of models.entries())
      if (!offered.has(name)) control.add(h("option", { value: name }, name), place + 1);
  }
  await offer();
  control.value = value ?? "";
  onPulse(signal, () => offer(QUIETLY));
  return field;
}
