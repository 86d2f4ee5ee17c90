// The list of stories, newest first or as a search finds them.

import { link, pager, toStory } from "./address.js";
import { route } from "./api.js";
import { badge, html, note, when } from "./dom.js";
import { marked } from "./entities.js";
import { Panel } from "./panel.js";

export const storyList = new Panel("#stories",
  ({ story, stock, q, first }) => !story && !stock && route("console/stories", { search: q, first }),
  (page, { user, q }) =>
    page.total
      ? [pager("first", page, page.stories.length), html("ol", {}, page.stories.map((story) => row(story, user)))]
      : note(q ? "No story in the window matches." : "No story has arrived yet."),
  { holdsStill: true });

const row = (story, user) =>
  html("li", {},
    byline(story, user && link(toStory(story.id), { class: "end", tabindex: -1 }, "Why not shown?")),
    html("h3", {}, link(toStory(story.id), { "data-key": story.id }, story.title.map(marked))),
    html("p", { class: "lead" }, story.body.map(marked)));

export const byline = (story, extra) =>
  html("div", { class: "row quiet" },
    when(story.published_at),
    html("span", {}, [story.source, story.id, story.symbols.join(" ")].filter(Boolean).join(" · ")),
    story.level && badge(story.level, story.level),
    story.entitlement && badge(`needs ${story.entitlement}`),
    story.barred && badge(story.barred, "bad"),
    extra);
