// Entities in their colours: marked in a text, as chips, and along the path behind a reason.

import { link, toStock } from "./address.js";
import { html, words } from "./dom.js";

let funds = new Set();

export function setFunds(entities) {
  funds = new Set(entities);
}

export const kindOf = (entity) => (funds.has(entity) ? "fund" : entity.split(":")[0]);

const symbolOf = (entity) => (entity.startsWith("stock:") ? entity.slice("stock:".length) : null);

export function marked({ text, kind, entity }) {
  if (!kind) return text;
  const className = entity ? kindOf(entity) : "unlinked";
  return html("mark", { class: className, title: entity ?? `A ${kind} that the graph lacks` }, text);
}

export function chip(entity, name) {
  const [symbol, attributes] = [symbolOf(entity), { class: `chip ${kindOf(entity)}` }];
  const content = [html("span", { class: "name" }, name), " ", html("small", {}, symbol ?? kindOf(entity))];
  return symbol ? link(toStock(symbol), attributes, content) : html("span", attributes, content);
}

export const arrow = (relation, forward) =>
  html("span", { class: `edge ${forward ? "forward" : "backward"}` }, words(relation));

export function path(user, { reason, steps }) {
  const end = (name) => html("span", { class: "chip" }, html("span", { class: "name" }, name));
  return html("ol", { class: "path", "aria-label": "Path through the graph" },
    html("li", {}, end(user)),
    steps.map(({ entity, name, relation, forward }, i) =>
      html("li", {}, arrow(i ? relation : "interest", forward), chip(entity, name))),
    html("li", {}, steps.length ? arrow("mentions", false) : arrow(reason.kind, true), end("This story")));
}
