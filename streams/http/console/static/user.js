// A user's feed and alerts, with the path through the graph behind the chosen item.

import { link, toStory, toUser } from "./address.js";
import { route } from "./api.js";
import { account, overview } from "./account.js";
import { badge, html, note, when } from "./dom.js";
import { path } from "./entities.js";
import { Panel } from "./panel.js";

const TABS = { "": "Feed", alerts: "Alerts", history: "History", account: "Account" };

export const userPanels = [
  new Panel("#examples", ({ user }) => !user && route("console/users"), examples, { everySeconds: 30 }),
  new Panel("#profile", ({ user }) => user && route("console/user", { id: user }), profile),
  new Panel("#alerts", ({ user, tab }) => user && tab === "alerts" && route("console/alerts", { user }), alerts),
];

export const tabs = ({ user, tab = "" }) =>
  user && [
    Object.entries(TABS).map(([name, label]) => link({ tab: name, item: "" }, { "aria-current": name === tab }, label)),
    link(toUser("", { tab: "" }), { "aria-label": "Close this user" }, "✕"),
  ];

function examples(userIds) {
  return [
    note(`Look up a user to see their feed, alerts and history.${userIds.length ? " Here are some:" : ""}`),
    html("div", { class: "row" }, userIds.map((id) => link(toUser(id), { class: "chip" }, id))),
  ];
}

function profile(view, { user, tab, item }) {
  const { items } = view;
  const open = item ?? items[0]?.article_id;
  const gone = item && !items.some((each) => each.article_id === item);
  const rows = items.map((each, i) => itemRow(user, each, each.article_id, open, `${i + 1}`, each.score.toFixed(2)));
  return [
    overview(view),
    tab === "account" && account(view),
    !tab && gone && html("p", { class: "section quiet" }, "The chosen story has left this feed. ", link(toStory(item), {}, "Why?")),
    !tab && (rows.length ? html("ol", { id: "feed", class: "items" }, rows) : note("The feed is empty.")),
  ];
}

function alerts(sent, { user, item }) {
  const rows = sent.map((alert) =>
    itemRow(user, alert, alert.id, item, "",
      [when(alert.at), " ", badge(alert.level, alert.level), alert.recalled && badge(`recalled: ${alert.recalled}`, "bad")]));
  return [
    rows.length ? html("ol", { class: "items" }, rows) : note("No alert in the last four days."),
    html("p", { class: "section quiet" }, "To see why a story brought no alert, find it and open it."),
  ];
}

// `key` names the item in the address, and `open` is the key of the one whose path is drawn.
export function itemRow(user, item, key, open, place, aside) {
  const { reason } = item;
  return html("li", { class: key === open ? "open" : "" },
    link({ item: key }, { class: "item", "aria-current": key === open },
      html("span", { class: "place quiet" }, place),
      html("span", { class: "title" }, item.title ?? item.article_id),
      html("span", { class: "reason quiet" }, reason && [badge(reason.kind, reason.kind), " ", reason.text]),
      html("span", { class: "aside quiet" }, aside)),
    key === open && html("div", { class: "row detail" },
      reason && path(user, item), link(toStory(item.article_id), { class: "end" }, "Open the story")));
}
