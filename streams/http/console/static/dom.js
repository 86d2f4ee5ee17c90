// Every node of the page is made here. Strings become text nodes, so a headline is never read as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const find = (selector) => document.querySelector(selector);

const drawn = new Map();

// Redraws only when the data has changed, so that polling disturbs neither focus nor a selection.
export function show(selector, data, draw) {
  const key = JSON.stringify(data);
  if (drawn.get(selector) === key) return;
  drawn.set(selector, key);
  find(selector).replaceChildren(...[draw(data)].flat().filter(Boolean));
}

export const count = (number) => number.toLocaleString("en", { maximumFractionDigits: number < 10 ? 1 : 0 });

export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
