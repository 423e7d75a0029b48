// Who is signed in.

import { call, connection, get } from "./api.js";
import { abandonUnsent } from "./unsent.js";

export let caller = null;

/** Tabs share one cookie, so each tells the others when it signs in or out. */
export const otherTabs = new BroadcastChannel("sign-in");

export const may = (right) => caller.rights.includes(right);
export const isSamePerson = (one, other) =>
  one.agency === other.agency && one.principal === other.principal;
const bearer = (key) => ({ headers: { Authorization: `Bearer ${key}` } });

/** Find out whom the cookie stands for, if anyone. */
export async function identify(options) {
  try {
    caller = await get("/v1/me", options);
  } catch (error) {
    if (error.status !== 401) throw error;
    caller = null;
  }
  connection.csrfToken = caller?.csrf_token;
}

/** Signing in again in another tab changes the token. Another person's is never taken up. */
connection.renewToken = async () => {
  const found = await get("/v1/me");
  const isRenewed =
    caller && isSamePerson(found, caller) && found.csrf_token !== connection.csrfToken;
  if (isRenewed) connection.csrfToken = found.csrf_token;
  return isRenewed;
};

export const holderOf = (key) => get("/v1/me", bearer(key));

export async function signIn(key) {
  if (!/^[!-~]+$/.test(key))
    throw new Error("That is not a key. A key starts with wb_, and has no spaces.");
  await call("POST", "/console/sign-in", bearer(key));
  await identify();
  otherTabs.postMessage("in");
  if (!caller)
    throw new Error(
      "The browser did not keep the sign-in. Allow cookies, and use the service's own address.",
    );
}

export async function signOut() {
  await identify(); // Another tab may have signed in since, with another CSRF token.
  if (caller) await call("POST", "/console/sign-out");
  otherTabs.postMessage("out");
  abandonUnsent();
  location.replace("/"); // Loading the page afresh forgets all that it has seen.
}
