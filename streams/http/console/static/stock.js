// A stock's page: its edges in the graph, and the stocks whose vectors are nearest.

import { link, toList } from "./address.js";
import { route } from "./api.js";
import { badge, facts, html, table, words } from "./dom.js";
import { chip } from "./entities.js";
import { Panel } from "./panel.js";

const RARELY = { everySeconds: 30 };

export const stockPanels = [
  new Panel("#stock", ({ stock }) => stock && route("console/stock", { symbol: stock }), edges, RARELY),
  new Panel("#nearest", ({ stock }) => stock && route(`stocks/${encodeURIComponent(stock)}/related`), nearest, RARELY),
];

function edges({ symbol, name, restricted, neighbours, edges }) {
  const groups = Map.groupBy(neighbours, ({ relation, forward }) =>
    forward ? `${symbol} ${words(relation)}` : `… ${words(relation)} ${symbol}`);
  return [
    html("div", { class: "row" },
      html("h3", {}, `${name} (${symbol})`),
      restricted && badge("restricted", "bad"),
      link(toList({ q: symbol, first: "" }), { class: "end" }, "Its stories")),
    facts([...groups].map(([relation, group]) =>
      [relation, html("div", { class: "row" }, group.map(({ entity, name }) => chip(entity, name)))])),
    edges > neighbours.length && html("p", { class: "quiet" }, `The heaviest ${neighbours.length} of ${edges} edges.`),
  ];
}

function nearest({ related }) {
  const rows = related.map(({ symbol, score, reason }) => [chip(`stock:${symbol}`, ""), score.toFixed(2), reason]);
  return rows.length > 0 && table(["Nearest stocks", "Cosine", "In common"], rows);
}
