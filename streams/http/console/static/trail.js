// What a user was sent or served, from the audit trail.

import { pager } from "./address.js";
import { route } from "./api.js";
import { badge, html, note, when } from "./dom.js";
import { Panel, SLOW } from "./panel.js";
import { itemRow } from "./user.js";

const DAYS_BY_DEFAULT = 7;
const KINDS = { feed: "pushed feed", served: "served", alert: "alert", recall: "recall" };

export const trail = new Panel("#trail",
  ({ user, tab, day, about, skip }) =>
    user && tab === "history" && route("console/trail", { user, about, skip, ...period(day) }),
  draw, SLOW);

// In Unix seconds. A day is the browser's.
function period(day) {
  const start = day ? new Date(`${day}T00:00`) : new Date();
  const midnight = (days) => new Date(start.getFullYear(), start.getMonth(), start.getDate() + days) / 1000;
  return day ? { from: midnight(0), to: midnight(1) } : { from: midnight(-DAYS_BY_DEFAULT) };
}

function draw(page, { user, item, day }) {
  return [
    page.warnings.map((warning) => html("p", { class: "section bad" }, warning)),
    page.records.length
      ? [pager("skip", page, page.records.length), page.records.map((each) => record(each, user, item))]
      : note(`Nothing is recorded ${day ? `on ${day}` : `in the last ${DAYS_BY_DEFAULT} days`}.`),
  ];
}

function record({ at, kind, surface, level, cause, model, variant, feed_id, alert_id, items }, user, open) {
  const details = [surface, level, cause, model && `model ${model}`, variant && `variant ${variant}`];
  return html("section", { class: "record" },
    html("div", { class: "row section quiet" }, when(at), badge(KINDS[kind], kind), details.filter(Boolean).join(" · ")),
    html("ol", { class: "items" }, items.map((item) =>
      itemRow(user, item, `${kind}-${feed_id ?? alert_id}-${item.place}`, open, alert_id ? "" : `${item.place}`,
        item.score?.toFixed(2)))));
}
