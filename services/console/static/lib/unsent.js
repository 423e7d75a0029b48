// What has been typed and not yet stored. Closing the tab on any of it asks first.

const keepers = new Set();

export const watchUnsent = (hasSome) => keepers.add(hasSome);
export const hasUnsent = () => [...keepers].some((hasSome) => hasSome());
export const abandonUnsent = () => keepers.clear();

addEventListener("beforeunload", (event) => hasUnsent() && event.preventDefault());
