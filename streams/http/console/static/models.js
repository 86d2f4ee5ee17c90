// The registry, newest first, with what the gate made of each model.

import { counted, html, show } from "./dom.js";

const TONES = { live: "good", refused: "bad", corrupt: "bad" };

export const showModels = (models) => show("#models", models, () => models.map(row));

function row({ version, status, data, scores, reason }) {
  const sizes = ["stock", "article", "trade", "click"]
    .filter((kind) => data[`${kind}s`])
    .map((kind) => counted(data[`${kind}s`], kind));
  const chips = Object.entries(scores).map(([name, score]) =>
    html("span", { class: "chip" }, name.replaceAll("_", " "), html("small", {}, `${+score?.toFixed(3)}`)));
  return html("tr", {},
    html("td", {}, html("code", {}, version)),
    html("td", {}, html("span", { class: `badge ${TONES[status] ?? ""}` }, status)),
    html("td", {}, sizes.join(", ")),
    html("td", {}, html("div", { class: "row chips" }, chips.length ? chips : "–")),
    html("td", { class: "quiet" }, reason));
}
