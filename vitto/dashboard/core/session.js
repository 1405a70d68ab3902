// Who the caller is. The server enforces the roles; the pages only spare people a refusal.

import { ApiError, keepToken, read, refusal } from "./api.js";
import { Store } from "./store.js";

export const session = new Store({});

refusal.subscribe((error) => session.set({ error }));

export const canChange = () => Boolean(session.value.caller?.roles.includes("admin"));

export async function identify() {
  try {
    const caller = await read("caller");
    if (!caller.roles.includes("read")) {
      throw new ApiError(401, "That token is for agents. Use the read token or the admin token.");
    }
    session.set({ caller });
  } catch (error) {
    if (error.status === 401) keepToken(null);
    session.set({ error });
  }
}

export async function signIn(token) {
  keepToken(token);
  await identify();
  if (session.value.error) throw session.value.error;
}

export function signOut() {
  keepToken(null);
  location.reload();
}
