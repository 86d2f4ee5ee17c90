// What the operator has chosen. It is all in the fragment, which can be shared and reaches no server's log.

import { html } from "./dom.js";

export const chosen = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

// The present address with these changes. An empty value removes its name.
const addressWith = (changes) =>
  `#${new URLSearchParams(Object.entries({ ...chosen(), ...changes }).filter(([, value]) => value))}`;

export function choose(changes, { replace = false } = {}) {
  if (replace) location.replace(addressWith(changes));
  else location.hash = addressWith(changes);
}

export const link = (changes, attributes, ...children) =>
  html("a", { href: addressWith(changes), "data-key": JSON.stringify(changes), ...attributes }, ...children);

// A story's page and a stock's take the place of the list of stories.
export const toList = (changes = {}) => ({ story: "", stock: "", ...changes });
export const toStory = (story) => toList({ story });
export const toStock = (stock) => toList({ stock });
export const toUser = (user, changes = {}) => ({ user, item: "", skip: "", ...changes });

// For a page of `shown` things out of `total`. `name` is what the address calls its place.
export const pager = (name, { start, total, previous, next }, shown) =>
  html("nav", { class: "row pager quiet", "aria-label": "Pages" },
    `${start + 1}–${start + shown} of ${total.toLocaleString("en")}`,
    html("span", { class: "end" }),
    previous !== null && link({ [name]: previous }, { "data-key": "previous" }, "Previous"),
    next !== null && link({ [name]: next }, { "data-key": "next" }, "Next"));
