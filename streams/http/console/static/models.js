// The registry, newest first, with what the gate made of each model.

import { route } from "./api.js";
import { badge, counted, html, table, words } from "./dom.js";
import { Panel, SLOW } from "./panel.js";

const TONES = { live: "good", refused: "bad", corrupt: "bad" };

export const models = new Panel("#models", () => route("console/models"),
  (all) => table(["Version", "Status", "Trained on", "Gate scores", "Verdict"], all.map(cells)), SLOW);

function cells({ version, status, data, scores, reason }) {
  const sizes = ["stock", "article", "trade", "click"]
    .filter((kind) => data[`${kind}s`])
    .map((kind) => counted(data[`${kind}s`], kind));
  const chips = Object.entries(scores).map(([name, score]) =>
    html("span", { class: "chip" }, words(name), " ", html("small", {}, `${+score?.toFixed(3)}`)));
  return [
    html("code", {}, version),
    badge(status, TONES[status]),
    sizes.join(", "),
    html("div", { class: "row" }, chips.length ? chips : "–"),
    html("span", { class: "quiet" }, reason),
  ];
}
