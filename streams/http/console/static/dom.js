// Every node of the page is made here. Strings become text nodes, so a headline is never read as markup.

const nodes = (children) => children.flat(Infinity).filter(Boolean);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...nodes(children));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const find = (selector) => document.querySelector(selector);

// Changes nothing unless the content differs, and keeps the focus on the link that had it.
export function show(container, ...children) {
  const fresh = nodes(children);
  const draft = fill(container.cloneNode(), {}, fresh);
  if (draft.isEqualNode(container)) return;
  const key = container.contains(document.activeElement) && (document.activeElement.dataset.key ?? "none");
  container.replaceChildren(...draft.childNodes);
  if (!key) return;
  const same = [...container.querySelectorAll("[data-key]")].find((node) => node.dataset.key === key);
  (same ?? container.closest("[tabindex]"))?.focus({ preventScroll: true });
}

export const badge = (text, tone = "") => html("span", { class: `badge ${tone}` }, text);

export const note = (text) => html("p", { class: "empty" }, text);

export const table = (headings, rows) =>
  html("table", {},
    html("thead", {}, html("tr", {}, headings.map((heading) => html("th", {}, heading)))),
    html("tbody", {}, rows.map((cells) =>
      html("tr", {}, cells.map((cell, i) => html("td", { "data-label": headings[i] }, cell))))));

// Pairs of a term and its value. Those with no value are left out.
export const facts = (pairs) =>
  html("dl", {}, pairs.filter(([, value]) => nodes([value]).length).map(([term, value]) =>
    [html("dt", {}, term), html("dd", {}, value)]));

export const count = (number) => number.toLocaleString("en", { maximumFractionDigits: number < 10 ? 1 : 0 });

export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

export const words = (name) => name.replaceAll("_", " ");

// Of Unix seconds or RFC 3339, in the browser's time zone. Swedish is ISO 8601.
export function when(time) {
  const moment = new Date(typeof time === "number" ? 1000 * time : time);
  const today = moment.toDateString() === new Date().toDateString();
  return html("time", { title: moment.toString() },
    today ? moment.toLocaleTimeString("sv") : moment.toLocaleString("sv"));
}
