// A story's page: its text, its links, its thread, what became of it for the user, and whom it reached.

import { link, toStory, toUser } from "./address.js";
import { route } from "./api.js";
import { badge, counted, facts, html, table, when } from "./dom.js";
import { chip, marked } from "./entities.js";
import { Panel, SLOW } from "./panel.js";
import { byline } from "./stories.js";

const REACHED = { alert: "Alerted", recall: "Recalled from", feed: "In a pushed feed", served: "Served over HTTP" };

const question = ({ story }) => story && route("console/story", { id: story });

export const storyPanels = [
  new Panel("#why", ({ story, user }) => story && user && route("console/why", { user, story }), answers),
  new Panel("#story", question, article, { everySeconds: 5 }),
  new Panel("#reach", ({ story }) => story && route("console/reach", { story }), reach, SLOW),
];

function answers({ feed, alert }, { user, story }) {
  const earlier = link(toUser(user, { tab: "history", about: story, day: "" }), {}, "When and why they got it");
  return facts([["User", user], ["Why not shown?", feed], ["Why no alert?", alert], ["Audit trail", earlier]]);
}

function article(story) {
  const { versions, other_versions } = story;
  const links = story.links.map(({ entity, name, role, salience, from_provider }) =>
    [chip(entity, name), [role, from_provider && [" ", badge("provider's ticker")]], salience?.toFixed(2) ?? "–"]);
  const thread = versions.map((version) =>
    html("p", {}, when(version.published_at), " ", link(toStory(version.article_id), {}, version.title)));
  return [
    byline(story),
    html("h3", {}, story.title.map(marked)),
    story.withheld && html("p", { class: "bad" }, story.withheld),
    html("p", { class: "text" }, story.body.map(marked)),
    facts([
      ["Importance", `${story.importance.toFixed(2)}${story.event ? `, ${story.event}` : ""}`],
      ["Updated", story.updated_at > story.published_at && when(story.updated_at)],
      ["Address", story.url],
      ["Thread", [story.thread, other_versions > 0 && `, with ${counted(other_versions, "other article")}`, thread]],
    ]),
    links.length ? table(["Link", "Role", "Salience"], links) : html("p", { class: "quiet" }, "It is linked to nothing."),
  ];
}

function reach(answer, { story }) {
  if (!answer) return null;
  const users = ({ count, user_ids }) =>
    html("div", { class: "row" },
      `${counted(count, "user")}${count > user_ids.length ? ", such as" : ":"}`,
      user_ids.map((id) => link(toUser(id, { tab: "history", about: story, day: "" }), { class: "chip" }, id)));
  const kinds = Object.entries(REACHED).filter(([kind]) => answer.recipients[kind]);
  return [
    html("h4", {}, "Whom it reached"),
    kinds.length ? facts(kinds.map(([kind, label]) => [label, users(answer.recipients[kind])])) : "Nobody so far.",
    answer.warnings.map((warning) => html("p", { class: "bad" }, warning)),
  ];
}
