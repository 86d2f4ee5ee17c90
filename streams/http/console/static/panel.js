// A part of the page that shows one answer from the worker, and keeps it current.

import { chosen } from "./address.js";
import { ask } from "./api.js";
import { find, html, note, show } from "./dom.js";

export const POLL_SECONDS = 2;
// For answers that are read from files.
export const SLOW = { everySeconds: 60, patienceSeconds: 120 };

// An answer is never shown for another question than its own, nor after a later attempt has failed.
export class Panel {
  #question = null;
  #outcome = null;
  #asking = null;
  #dueAt = 0;

  // `question` gives a route for what is chosen, or nothing if the panel is not wanted.
  constructor(selector, question, draw, options = {}) {
    const defaults = { everySeconds: POLL_SECONDS, patienceSeconds: 15, holdsStill: false };
    Object.assign(this, { element: find(selector), question, draw }, defaults, options);
  }

  update() {
    const question = this.question(chosen()) || null;
    if (question !== this.#question) this.#forget(question);
    this.element.hidden = !question;
    this.#render();
    if (question && !this.#asking && Date.now() >= this.#dueAt && !this.#isPointedAt()) this.#ask();
  }

  expire() {
    this.#dueAt = 0;
  }

  #forget(question) {
    [this.#question, this.#outcome, this.#asking, this.#dueAt] = [question, null, null, 0];
    this.element.scrollTop = 0;
  }

  // Or a link would move away from a click.
  #isPointedAt() {
    return this.holdsStill && this.#outcome?.answer && matchMedia("(hover)").matches && this.element.matches(":hover");
  }

  async #ask() {
    const asking = (this.#asking = ask(this.#question, this.patienceSeconds));
    const outcome = await asking.then((answer) => ({ answer }), (error) => ({ error }));
    if (asking !== this.#asking) return;
    const seconds = outcome.error ? POLL_SECONDS : this.everySeconds;
    [this.#outcome, this.#asking, this.#dueAt] = [outcome, null, Date.now() + 1000 * seconds - 1000];
    this.#render();
  }

  #render() {
    if (!this.#question) show(this.element);
    else if (!this.#outcome) show(this.element, note("Loading…"));
    else if (this.#outcome.error) show(this.element, html("p", { class: "empty bad" }, this.#outcome.error.message));
    else show(this.element, this.draw(this.#outcome.answer, chosen()));
  }
}
