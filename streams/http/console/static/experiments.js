// Each experiment's variants, with their 95% intervals. A report reads the whole trail, so it is made on request.

import { route } from "./api.js";
import { badge, count, html, note, table } from "./dom.js";
import { Panel, SLOW } from "./panel.js";

const HEADINGS = ["Variant", "Users", "Impressions", "Click-through", "Lift", "Lift in clicks a user", "Second ranker's clicks"];

export const experiments = new Panel("#experiments", ({ reports }) => reports && route("console/experiments"),
  (all) => (all.length ? all.map(report) : note("There is no experiment.")), { ...SLOW, everySeconds: 600 });

const report = ({ experiment, baseline, impressions_from, variants, warnings }) => [
  html("h3", {}, experiment),
  html("p", { class: "quiet" },
    `Against ${baseline}, with impressions from the ${impressions_from}. In brackets, 95% intervals by user.`),
  warnings.map((warning) => html("p", { class: "bad" }, warning)),
  table(HEADINGS, variants.map((each) => [
    each.variant,
    count(each.users),
    count(each.impressions),
    estimate(each.click_through),
    compared(each.lift, 0),
    compared(each.clicks_per_user_lift, 0),
    compared(each.interleaving?.share_b, 0.5),
  ])),
];

function estimate(found, signDisplay = "auto") {
  if (!found) return "–";
  const percent = (share) => share.toLocaleString("en", { style: "percent", minimumFractionDigits: 1, signDisplay });
  const interval = found.low === null ? "too few clicks" : `${percent(found.low)} to ${percent(found.high)}`;
  return `${percent(found.value)} (${interval})`;
}

// `even` is the value at which there is no difference.
function compared(found, even) {
  const text = estimate(found, even ? "auto" : "always");
  if (!found || found.low === null) return text;
  const verdict = found.low > even ? ["better", "good"] : found.high < even ? ["worse", "bad"] : ["could be chance"];
  return [text, " ", badge(...verdict)];
}
