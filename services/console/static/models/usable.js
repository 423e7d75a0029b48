// The models that a case can use.

import { everyItem } from "../lib/api.js";

export async function usableModels(signal) {
  const models = await everyItem("/v1/models?limit=1000", { signal });
  return models
    .filter((model) => model.kind !== "module")
    .sort((one, other) => one.name.localeCompare(other.name));
}
