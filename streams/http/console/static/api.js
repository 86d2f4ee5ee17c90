// Calls to the worker, with the token if the operator has given one.

const TOKEN = "tickerfeed-token";

export class Locked extends Error {}

export const keepToken = (token) => sessionStorage.setItem(TOKEN, token.trim());

// A route under /v1/, as a relative address, so that a proxy may add a prefix.
export const route = (path, parameters = {}) =>
  `../v1/${path}?${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value))}`;

export async function ask(address, seconds) {
  const token = sessionStorage.getItem(TOKEN);
  // A header can carry only Latin-1, and fetch would throw before the worker could refuse.
  if (token && /[^ -~]/.test(token)) throw new Locked("Wrong token");
  const response = await fetch(address, {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(1000 * seconds),
  }).catch(() => {
    throw new Error("The worker does not answer");
  });
  if (response.status === 401) throw new Locked(token ? "Wrong token" : "Locked");
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `The worker answered ${response.status}`);
}
