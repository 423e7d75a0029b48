// Calls to the service: retries, pending answers, and errors as problems that people can read.

const PASSING = [0, 429, 502, 503, 504];
const LONGEST_PAUSE = 15;

export const connection = { csrfToken: null, onSignedOut: () => {}, renewToken: async () => false };

/**
 * Whoever catches one may add what the user should see: the `place` at fault, `advice`, `more`
 * (elements), the `labels` to use, and `isFinal` if trying again from the same form is no use.
 */
export class Problem extends Error {
  constructor(status, body = {}, retryAfter = 0) {
    super(body.detail ?? `The service answered with status ${status}.`);
    Object.assign(this, { status, body, retryAfter });
  }

  get code() {
    return this.body.messages?.[0].code;
  }

  /** Whether the same call may work later. */
  get isPassing() {
    return PASSING.includes(this.status);
  }
}

function pause(seconds, signal) {
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    signal?.addEventListener("abort", abort, { once: true });
    setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, seconds * 1000);
  });
}

const retryAfter = (response) => Number(response.headers.get("Retry-After")) || 0;

async function attempt(method, address, { body, headers, timeout = 120 }) {
  const isJson = body !== undefined && !(body instanceof Blob);
  let response, content;
  try {
    response = await fetch(address, {
      method,
      body: isJson ? JSON.stringify(body) : body,
      headers: {
        ...(isJson && { "Content-Type": "application/json" }),
        ...(method !== "GET" && connection.csrfToken && { "X-CSRF-Token": connection.csrfToken }),
        ...headers,
      },
      signal: AbortSignal.timeout(timeout * 1000),
    });
    const isDocument =
      /json/.test(response.headers.get("Content-Type")) &&
      !response.headers.has("Content-Disposition");
    content = await (isDocument ? response.json() : response.blob());
  } catch {
    throw new Problem(0, { detail: "The service cannot be reached." });
  }
  if (response.ok) return { response, content };
  if (response.status === 401 && !headers?.Authorization) {
    connection.onSignedOut();
    throw new Problem(401, {
      detail: "Your sign-in had ended, so this was not sent. Try again.",
    });
  }
  throw new Problem(response.status, content, retryAfter(response));
}

/** With `once`, the call is repeated only if it was surely not acted on. */
async function persist(method, address, options) {
  const { tries = 4, once, signal } = options;
  for (let tried = 1; ; tried++) {
    try {
      return await attempt(method, address, options);
    } catch (error) {
      if (error.status === 403 && method !== "GET" && (await connection.renewToken())) continue;
      const mayRepeat = once ? error.status === 429 : error.isPassing;
      if (once && !mayRepeat && error.isPassing)
        error.advice = "It may have been done all the same, so look before you try again.";
      if (!mayRepeat || tried >= tries || error.retryAfter > LONGEST_PAUSE) throw error;
      await pause(error.retryAfter || tried / 2, signal);
    }
  }
}

/**
 * The answer's document or file, however long it is pending. Aborting cancels a job. It lets a
 * request that is out finish first, since only the answer says which job there is to cancel.
 */
export async function call(method, address, options = {}) {
  const { signal, onProgress } = options;
  const headers = { Prefer: "wait=2", ...options.headers };
  const ask = () => persist(method, address, { ...options, headers });
  let { response, content } = await ask();
  while (response.status === 202 && content.status === "pending") {
    const pending = response.headers.get("Location");
    const isJob = pending.startsWith("/v1/jobs/");
    onProgress?.(content.progress ?? 0);
    try {
      await pause(0.2, signal);
      ({ response, content } = await persist("GET", pending, { headers, signal }));
    } catch (error) {
      // A job that is left running only wastes a worker's time, so failing to cancel is no matter.
      if (isJob && signal?.aborted) attempt("DELETE", pending, {}).catch(() => {});
      if (!isJob || error.status !== 404) throw error;
      ({ response, content } = await ask()); // Redis was emptied, or another tab cancelled it.
    }
  }
  signal?.throwIfAborted();
  return content;
}

export const get = (address, options) => call("GET", address, options);
export const post = (address, body, options) => call("POST", address, { ...options, body });

export async function everyItem(address, options) {
  const items = [];
  for (let page = { next: address }; page.next; items.push(...page.items)) {
    page = await get(page.next, options);
  }
  return items;
}
