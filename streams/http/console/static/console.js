// What the operator has chosen, and the loop that keeps the page current.

import { Locked, ask, keepToken } from "./api.js";
import { counted, find } from "./dom.js";
import { showModels } from "./models.js";
import { showPulse } from "./pulse.js";
import { showStories } from "./stories.js";
import { showUser } from "./user.js";

const POLL_MS = 2000;
const MODELS_MS = 60_000; // Listing models checks all their files.

const page = { stories: [], view: null, chosen: null, answer: null, model: null, modelsAt: 0 };

// The user is in the fragment, which can be shared as a link and never reaches a server's log.
const user = () => new URLSearchParams(location.hash.slice(1)).get("user");

function draw() {
  showStories(page.stories, user(), page.answer, (story) => attempt(() => askWhy(story)));
  if (!page.view) return;
  showUser(page.view, page.chosen, (story) => {
    page.chosen = story;
    draw();
  });
}

async function askWhy(story) {
  page.answer = { story, text: (await ask("why", { user: user(), story })).answer };
}

async function loadStatus() {
  const status = await ask("status");
  showPulse(status);
  report("good", `Model ${status.model} · ${counted(status.window, "story", "stories")} in the window`);
  find("#unlock").hidden = true;
  find("main").hidden = false;
  if (status.model === page.model && Date.now() - page.modelsAt < MODELS_MS) return;
  showModels(await ask("models"));
  Object.assign(page, { model: status.model, modelsAt: Date.now() });
}

// These two drop an answer that comes after the operator has moved on.
async function loadStories() {
  const search = find("#search").value;
  const stories = await ask("stories", { search });
  if (search === find("#search").value) page.stories = stories;
}

async function loadUser() {
  const id = user();
  const view = id && (await ask("user", { id }));
  if (id === user()) page.view = view;
}

async function attempt(...loads) {
  try {
    for (const load of loads) await load();
    draw();
  } catch (error) {
    report("bad", error.message);
    if (!(error instanceof Locked)) return;
    find("#unlock").hidden = false;
    find("main").hidden = true;
  }
}

function report(tone, text) {
  Object.assign(find("#state"), { className: tone, textContent: text });
}

async function poll() {
  // The list holds still under the pointer, or its buttons would move away from a click.
  const reading = page.stories.length > 0 && find("#stories").matches(":hover");
  if (!document.hidden) await attempt(loadStatus, loadUser, ...(reading ? [] : [loadStories]));
  setTimeout(poll, POLL_MS);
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
  attempt(loadStatus, loadUser, loadStories);
});
onSubmit("#lookup", (fields) => {
  location.hash = new URLSearchParams({ user: fields.user.value.trim() });
});
addEventListener("hashchange", () => {
  Object.assign(page, { chosen: null, answer: null });
  find("#lookup input").value = user() ?? "";
  attempt(loadUser);
});
find("#search").addEventListener("input", () => attempt(loadStories));
find("#lookup input").value = user() ?? "";
poll();
