// A user's holdings and feed, and the path through the graph behind the chosen item.

import { counted, html, show, svg } from "./dom.js";

const CHIPS = 24;
const [WIDTH, MIDDLE, RADIUS] = [660, 34, 11];

export function showUser({ profile, opted_out, feed, names, edges }, chosenId, choose) {
  const { items } = feed;
  const chosen = Math.max(0, items.findIndex((item) => item.article_id === chosenId));
  show("#profile", { profile, opted_out, names }, summary);
  const route = items.length > 0 && { user: feed.user_id, reason: items[chosen].reason, edges: edges[chosen], names };
  show("#path", route, () => route && drawing(route));
  show("#feed", { items, chosen }, () => items.map((item, i) => row(item, i === chosen, choose)));
}

function summary({ profile, opted_out, names }) {
  if (!profile) return html("p", { class: "quiet" }, "No profile: an unknown user gets the non-personal feed.");
  const { holdings, symbols, events } = profile;
  const followed = Object.keys(symbols).filter((symbol) => !holdings.includes(symbol));
  const chip = (symbol) =>
    html("span", { class: "chip" }, names[`stock:${symbol}`] ?? "Not in the master", html("small", {}, symbol));
  const group = (label, all) =>
    all.length
      ? [html("span", { class: "quiet" }, label), ...all.slice(0, CHIPS).map(chip),
         all.length > CHIPS && `and ${all.length - CHIPS} more`]
      : [];
  return html("div", { class: "row chips" },
    opted_out && html("span", { class: "badge bad" }, "opted out"),
    group("Holds", holdings),
    group("Follows", followed),
    html("span", { class: "quiet end" }, `${counted(events.trades, "trade")}, ${counted(events.clicks, "click")}`));
}

const row = (item, isChosen, choose) =>
  html("li", {},
    html("button", { "aria-pressed": isChosen, click: () => choose(item.article_id) },
      html("span", { class: "item" },
        html("span", { class: "title", title: item.title }, item.title),
        html("span", { class: "quiet" }, html("span", { class: "badge" }, item.reason.kind), item.reason.text)),
      html("span", { class: "score quiet" }, item.score.toFixed(2))));

function drawing({ user, reason, edges, names }) {
  const entities = reason.path.map((id) => ({ kind: id.split(":")[0], name: names[id] ?? id }));
  const nodes = [{ kind: "user", name: user }, ...entities, { kind: "story", name: "This story" }];
  const links = entities.length
    ? [{ relation: "interest", forward: true }, ...edges, { relation: "mentions", forward: false }]
    : [{ relation: reason.kind, forward: true }];
  const step = WIDTH / nodes.length;
  const x = (i) => step * (i + 0.5);
  return svg("svg", { viewBox: `0 0 ${WIDTH} 92`, role: "img", "aria-label": reason.text },
    links.map((link, i) => arrow(link, x(i), x(i + 1))),
    nodes.map(({ kind, name }, i) =>
      svg("g", { class: `node ${kind}`, transform: `translate(${x(i)} ${MIDDLE})` },
        svg("title", {}, name),
        svg("circle", { r: RADIUS }),
        svg("text", { y: 29, class: "name" }, fitted(name, step - 10)),
        svg("text", { y: 44, class: "note" }, kind))));
}

function arrow({ relation, forward }, left, right) {
  const [from, to] = [left + RADIUS + 5, right - RADIUS - 5];
  const head = forward ? `M${to - 6} ${MIDDLE - 4} l6 4 l-6 4` : `M${from + 6} ${MIDDLE - 4} l-6 4 l6 4`;
  const label = fitted(relation.replaceAll("_", " "), right - left);
  return svg("g", { class: "edge" },
    svg("path", { d: `M${from} ${MIDDLE} H${to} ${head}` }),
    svg("text", { x: (left + right) / 2, y: MIDDLE - 9, class: "note" }, label));
}

// SVG text does not wrap or clip. A Chinese character is about twice as wide as a Latin one.
function fitted(text, width) {
  let used = 0;
  const kept = [...text].filter((character) => (used += character > "\u2e7f" ? 13 : 6.8) <= width).join("");
  return kept === text ? text : `${[...kept].slice(0, -1).join("")}…`;
}
