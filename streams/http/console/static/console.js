// The page's controls, and the loop that keeps its panels current.

import { choose, chosen, link, toList, toUser } from "./address.js";
import { Locked, ask, keepToken, route } from "./api.js";
import { counted, find, show } from "./dom.js";
import { setFunds } from "./entities.js";
import { experiments } from "./experiments.js";
import { models } from "./models.js";
import { POLL_SECONDS } from "./panel.js";
import { showPulse, showStale } from "./pulse.js";
import { stockPanels } from "./stock.js";
import { storyList } from "./stories.js";
import { storyPanels } from "./story.js";
import { trail } from "./trail.js";
import { tabs, userPanels } from "./user.js";

const STATUS_PATIENCE_SECONDS = 4; // Longer than a worker waits for Redis, so that its own answer comes first.
const PANELS = [storyList, ...storyPanels, ...stockPanels, ...userPanels, trail, experiments, models];

let model = null;

function update() {
  const choice = chosen();
  const { story, stock, user, tab, reports } = choice;
  find("#news h2").textContent = story ? "Story" : stock ? "Stock" : "Stories";
  find("#user h2").textContent = user ?? "User";
  find("#period").hidden = !user || tab !== "history";
  show(find("#back"), (story || stock) && link(toList(), {}, "Back to the list"));
  show(find("#toggle"), link({ reports: reports ? "" : "1" }, { "data-key": "toggle" }, reports ? "Hide" : "Show the reports"));
  show(find("#tabs"), tabs(choice));
  if (!find("main").hidden) PANELS.forEach((panel) => panel.update());
}

async function loadStatus() {
  try {
    const status = await ask(route("console/status"), STATUS_PATIENCE_SECONDS);
    if (status.model !== model) {
      setFunds(await ask(route("console/funds"), STATUS_PATIENCE_SECONDS));
      PANELS.forEach((panel) => panel.expire());
      model = status.model;
    }
    showPulse(status);
    report("good", `Model ${status.model} · ${counted(status.window, "story", "stories")} in the window`);
    setLocked(false);
  } catch (error) {
    showStale();
    report("bad", error.message);
    if (error instanceof Locked) setLocked(true);
  }
  update();
}

function setLocked(locked) {
  find("#unlock").hidden = !locked;
  find("main").hidden = find("#find").hidden = locked;
}

function report(tone, text) {
  find("#state").className = tone;
  show(find("#state"), text);
}

async function poll() {
  if (!document.hidden) await loadStatus();
  setTimeout(poll, 1000 * POLL_SECONDS);
}

function fillFields() {
  for (const field of document.querySelectorAll("#find input, #period input")) {
    const value = chosen()[field.name] ?? "";
    if (field.value !== value) field.value = value;
  }
}

function onSubmit(selector, handle) {
  find(selector).addEventListener("submit", (event) => {
    event.preventDefault();
    handle(event.target.elements);
  });
}

onSubmit("#unlock", ({ token }) => {
  keepToken(token.value);
  token.value = "";
  loadStatus();
});
onSubmit("#lookup", ({ user }) => choose(toUser(user.value.trim())));
onSubmit("#search", () => find("#news").focus());
onSubmit("#period", ({ day, about }) => choose({ day: day.value, about: about.value.trim(), skip: "", item: "" }));
find("#search input").addEventListener("input", ({ target }) =>
  choose(toList({ q: target.value, first: "" }), { replace: true }));

let before = chosen();
addEventListener("hashchange", () => {
  const changed = (name) => chosen()[name] && chosen()[name] !== before[name];
  const card = changed("story") || changed("stock") ? "#news" : (changed("user") || changed("about")) && "#user";
  before = chosen();
  fillFields();
  update();
  if (card) find(card).focus(); // On a narrow screen, this also brings it into view.
});
document.addEventListener("visibilitychange", () => (document.hidden ? showStale() : loadStatus()));
fillFields();
poll();
