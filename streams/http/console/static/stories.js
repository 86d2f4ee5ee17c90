// The list of stories, each with its entities marked and a button that asks why it is not in the feed.

import { html, show } from "./dom.js";

export function showStories(stories, user, answer, askWhy) {
  show("#stories", { stories, user, answer }, () =>
    stories.length
      ? stories.map((story) => row(story, user, answer, askWhy))
      : html("li", { class: "empty" }, "No such story is in the window."));
}

const row = (story, user, answer, askWhy) =>
  html("li", {},
    html("div", { class: "row quiet" },
      html("time", {}, when(story.published_at)),
      html("span", { class: "origin" }, [story.source, story.id].filter(Boolean).join(" · ")),
      story.barred && html("span", { class: "badge bad" }, story.barred),
      user && html("button", { class: "link", click: () => askWhy(story.id) }, "Why not shown?")),
    html("h3", {}, story.title.map(marked)),
    html("p", { class: "body" }, story.body.map(marked)),
    answer?.story === story.id && html("p", { class: "answer" }, html("b", {}, user), `: ${answer.text}`));

function marked({ text, kind, entity }) {
  if (!kind) return text;
  const className = entity ? entity.split(":")[0] : "unlinked";
  return html("mark", { class: className, title: entity ?? `A ${kind} that the graph lacks` }, text);
}

function when(seconds) {
  const moment = new Date(seconds * 1000);
  const today = moment.toDateString() === new Date().toDateString();
  return today ? moment.toLocaleTimeString("sv") : moment.toLocaleString("sv"); // Swedish is ISO 8601.
}
