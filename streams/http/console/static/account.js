// What a user holds, follows, has muted and has chosen.

import { link, toStory } from "./address.js";
import { badge, counted, facts, html, table, when, words } from "./dom.js";
import { chip } from "./entities.js";

const IN_OVERVIEW = 6;

const stock = (symbol, names) => chip(`stock:${symbol}`, names[symbol] ?? "Not in the master");

export function overview({ profile, opted_out, variant, names }) {
  const holdings = profile?.holdings ?? [];
  const activity = profile && `${counted(profile.events.trades, "trade")}, ${counted(profile.events.clicks, "click")}`;
  return html("div", { class: "row section" },
    opted_out && badge("opted out", "bad"),
    variant !== "default" && badge(`variant ${variant}`),
    html("span", { class: "quiet" },
      profile ? (holdings.length ? "Holds" : "Holds nothing") : "No profile: an unknown user gets the non-personal feed."),
    holdings.slice(0, IN_OVERVIEW).map((symbol) => stock(symbol, names)),
    holdings.length > IN_OVERVIEW && link({ tab: "account" }, {}, `and ${holdings.length - IN_OVERVIEW} more`),
    html("span", { class: "quiet end" }, activity));
}

export function account({ profile, names }) {
  if (!profile) return null;
  const { positions, symbols, watching, mutes, preferences } = profile;
  const row = (nodes) => nodes.length > 0 && html("div", { class: "row" }, nodes);
  const stocks = (list) => row(list.map((symbol) => stock(symbol, names)));
  const held = Object.entries(positions).map(([symbol, quantity]) =>
    [stock(symbol, names), size(quantity), `${symbols[symbol].trades}`, when(symbols[symbol].last_at)]);
  const former = Object.keys(symbols).filter((symbol) => !(symbol in positions || watching.includes(symbol)));
  const own = Object.entries(preferences).map(([name, value]) => [words(name), [value].flat().join(", ") || "none"]);
  return html("div", { id: "account", class: "section" },
    facts([
      ["Preferences", own.length ? facts(own) : "The defaults"],
      ["Muted stocks", stocks(mutes.symbols)],
      ["Muted sources", mutes.sources.join(", ")],
      ["Muted stories", row(mutes.article_ids.map((id) => link(toStory(id), {}, id)))],
      ["Watches", stocks(watching)],
      ["Held before", stocks(former)],
    ]),
    held.length > 0 && table(["Position", "Size", "Trades", "Last"], held));
}

function size(quantity) {
  if (quantity === null) return "unknown";
  const shares = Math.abs(quantity).toLocaleString("en", { maximumFractionDigits: 10 });
  return quantity < 0 ? `${shares} short` : shares;
}
