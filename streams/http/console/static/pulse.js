// Throughput and latency, from the differences between the worker's running totals.

import { count, counted, find, html, svg, when } from "./dom.js";

const KEPT = 30;
let samples = [];

export function showPulse(status) {
  if (status.events < samples.at(-1)?.events) samples = []; // The worker has restarted.
  samples = [...samples, status].slice(-KEPT - 1);
  const steps = (measure) => samples.slice(1).map((sample, i) => measure(samples[i], sample));
  const rate = (name) => steps((before, after) => (after[name] - before[name]) / (after.at - before.at));
  const last = (series) => (series.length ? count(series.at(-1)) : "–");
  const [events, feeds] = [rate("events"), rate("feeds")];
  const latency = (share) => duration(quantile(samples[0], status, share), status.latency_bounds);
  const medians = steps((before, after) => quantile(before, after, 0.5)).filter(Number.isFinite);

  find("#tiles").classList.remove("stale");
  find("#tiles").replaceChildren(
    tile("Events a second", last(events), `${count(status.events)} on this worker`, events),
    tile("Feeds a second", last(feeds), `${counted(status.alerts, "alert")} sent`, feeds),
    tile("Event to feed, median", latency(0.5), `99% ${latency(0.99)}`, medians),
    tile("Lag", count(status.lag), counted(status.dead_letters, "dead letter"), steps((_, now) => now.lag)),
  );
}

export function showStale() {
  if (!samples.length) return;
  find("#tiles").classList.add("stale");
  for (const line of find("#tiles").querySelectorAll("p")) line.replaceChildren("Stale since ", when(samples.at(-1).at));
}

// The bound of the bucket that holds this share of the latencies between two samples.
function quantile(before, after, share) {
  const counts = after.latency_counts.map((total, i) => total - before.latency_counts[i]);
  if (!counts.at(-1)) return null;
  return after.latency_bounds[counts.findIndex((below) => below >= share * counts.at(-1))] ?? Infinity;
}

function duration(seconds, bounds) {
  if (seconds === null) return "–";
  if (seconds === Infinity) return `> ${bounds.at(-1)} s`;
  return seconds < 1 ? `≤ ${seconds * 1000} ms` : `≤ ${seconds} s`;
}

const tile = (label, value, note, series) =>
  html("div", { class: "card tile" },
    html("div", {}, html("h2", {}, label), html("strong", {}, value), html("p", { class: "quiet" }, note)),
    series.length > 1 && sparkline(series));

function sparkline(series) {
  const top = Math.max(...series) || 1;
  const points = series.map((value, i) => `${(120 * i) / (series.length - 1)},${42 - (38 * value) / top}`);
  return svg("svg", { viewBox: "0 0 120 44", "aria-hidden": "true" },
    svg("polygon", { points: ["0,44", ...points, "120,44"].join(" ") }),
    svg("polyline", { points: points.join(" ") }));
}
