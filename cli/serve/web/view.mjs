// Shows a report, which is the JSON of `trawl status`.

import { button, byId, emptyRow, html, isAimedAt, link, setChildren, setKeyed, setText } from "./dom.mjs";
import { NONE, bytes, count, duration, localTimes, plural, rate, time } from "./format.mjs";

const TALLIES = {
  status: "Answers",
  error: "Errors",
  skipped: "Skipped",
  unadmitted: "Not admitted",
  change: "Changes",
  empty: "Empty fields",
  pdf: "PDFs unread",
};

// These groups each count one kind of page.
const KINDS_OF_PAGE = {
  files: "saved as files",
  rendered: "rendered",
  shells: "empty shells, not rendered",
  duplicates: "duplicates",
  truncated: "truncated",
};

export function showState(state) {
  setText(byId("state"), state);
  document.body.dataset.state = state;
}

function showHeader({ name, state, phase, queues }) {
  const word = phase.replace("_", " ");
  document.title = `${name}: ${word} · Trawl`;
  setText(byId("name"), name === "trawl" ? "" : name);
  showState(word);
  setText(byId("pause"), state === "paused" ? "Resume" : "Pause");
  byId("pause").dataset.action = state === "paused" ? "resume" : "pause";
  byId("retry").disabled = queues.dead === 0;
  byId("ended").hidden = true;
}

// Follows showReport() for the last report of a local crawl, whose server is then gone.
export function showEnd({ name, ended_at, time: now }) {
  if (!ended_at) {
    document.title = `${name}: stopped · Trawl`;
    showState("stopped");
    setText(byId("bottleneck"), `the crawl was stopped at ${time(now)}: the same command goes on with it`);
    setText(byId("forecast"), "");
    document.querySelectorAll("#pipeline .missing").forEach((step) => step.classList.remove("missing"));
  }
  setKeyed(byId("hosts"), [emptyRow("The crawl is not running.")]);
  byId("ended").hidden = false;
  byId("actions").hidden = true;
}

function describeForecast({ time: now, seconds_left, forecast, sleeps_until }) {
  return [
    sleeps_until && `Sleeping until ${time(sleeps_until)}`,
    seconds_left && `Forecast to end at ${time(Date.parse(now) + 1000 * seconds_left)}`,
    forecast.deadline_at && `Deadline ${time(forecast.deadline_at)}`,
  ].filter(Boolean).join(" · ");
}

function describeEnd({ began_at, ended_at }) {
  const seconds = (Date.parse(ended_at) - Date.parse(began_at)) / 1000;
  return `Ended at ${time(ended_at)}, after ${duration(seconds)}`;
}

function showSummary(report) {
  const { round, totals, redis } = report;
  const warnings = [...report.halts, report.forecast.warning].filter(Boolean);
  const texts = {
    "bottleneck": localTimes(report.bottleneck.sentence),
    "round": `Round ${round.number}: ${count(round.done)} of ${plural(round.known, "known page")}`,
    "forecast": report.ended_at ? describeEnd(report) : describeForecast(report),
    "page-rate": rate(report.pages_per_second),
    "byte-rate": `${bytes(report.bytes_per_second)}/s`,
    "response": totals.responses
      ? `${count(1000 * totals.response_seconds_sum / totals.responses)} ms` : NONE,
    "time-left": !report.seconds_left ? NONE : duration(report.seconds_left),
    "dead": count(report.queues.dead),
    "memory": bytes(redis.used_memory) + (redis.maxmemory ? ` of ${bytes(redis.maxmemory)}` : ""),
  };
  Object.entries(texts).forEach(([id, text]) => setText(byId(id), text));
  byId("progress").value = round.known ? round.done / round.known : 0;
  setChildren(byId("warnings"),
    warnings.map((text) => html("li", { class: "warning" }, localTimes(text))));
}

function showStep(id, jobs, note) {
  setText(byId(id).querySelector("b"), count(jobs));
  setText(byId(id).querySelector("small"), note);
}

// The counts of parsing and updating include the jobs that are still queued, and that of parsing
// the pages that are being rendered.
function showPipeline({ queues, workers, state, round, ...counts }) {
  const inHand = {
    fetcher: counts.fetching,
    parser: Math.max(0, counts.parsing - queues.parse - counts.rendering),
    renderer: counts.rendering,
    updater: Math.max(0, counts.updating - queues.update),
  };
  for (const [role, jobs] of Object.entries(inHand)) {
    showStep(role, jobs, workers[role] ? plural(workers[role], role) : `no ${role}`);
    byId(role).classList.toggle("missing", !workers[role] && state === "running");
  }
  byId("renderer").hidden = !("renderer" in workers);
  showStep("fetch-queue", counts.waiting, `+ ${count(queues.fetch)} in the inbox`);
  showStep("parse-queue", queues.parse, "responses");
  showStep("update-queue", queues.update, "records");
  showStep("done", round.done, `of ${count(round.known)} in this round`);
}

const numberCell = (text) => html("td", { class: "number" }, text);
const orElse = (nodes, fallback) => nodes.length ? nodes : [fallback];

function workerRow({ role, machine, pid, load, cpu, stalled }) {
  const meter = html("progress", { value: load, "aria-label": `Load of ${role} ${pid}` });
  return html("tr", {},
    html("td", { class: "word" }, role),
    html("td", { class: "muted" }, `${machine} · ${pid}`),
    html("td", { class: "word" },
      ...stalled ? [html("span", { class: "bad" }, "stalled")] : [meter, ` ${count(100 * load)}%`]),
    numberCell(cpu.toFixed(2)));
}

function showTallies(tallies) {
  const chip = ([name, n]) => html("span", { class: "chip" }, `${name} `, html("b", {}, count(n)));
  const group = (title, counts) => html("div", {}, html("dt", {}, title),
    html("dd", {}, ...counts.sort((a, b) => b[1] - a[1]).map(chip)));
  const kinds = Object.entries(KINDS_OF_PAGE).filter(([key]) => tallies[key])
    .map(([key, name]) => [name, tallies[key].pages]);
  setChildren(byId("tallies"), orElse([
    ...Object.entries(TALLIES).filter(([key]) => tallies[key])
      .map(([key, title]) => group(title, Object.entries(tallies[key]))),
    ...kinds.length ? [group("Pages", kinds)] : [],
  ], html("div", { class: "muted" }, "Nothing yet.")));
}

function feedItem({ url, at, error }, tag, isBad, text) {
  return html("li", { "data-key": `${at} ${url}` },
    html("span", { class: isBad ? "chip bad" : "chip" }, tag),
    html("bdi", { title: text }, text),
    html("time", { datetime: at }, time(at)),
    link(url),
    ...error === "invalid_job" ? [] : [button("why", url, "Why?", `Why? ${url}`)]);
}

// A feed stands still while it is aimed at.
function showFeed(feed, items) {
  if (!isAimedAt(feed) || !feed.querySelector("bdi")) {
    setKeyed(feed, orElse(items, html("li", { class: "muted" }, "None.")));
  }
}

function showRecent({ pages, errors }) {
  showFeed(byId("pages"), pages.map((page) =>
    feedItem(page, page.status || NONE, page.status >= 400, page.title || "No title")));
  showFeed(byId("errors"), errors.map((fault) =>
    feedItem(fault, fault.error, true, fault.error_detail ?? "")));
}

export function showReport(report) {
  showHeader(report);
  showSummary(report);
  showPipeline(report);
  setChildren(byId("workers"), orElse(report.processes.map(workerRow), emptyRow("None is running.")));
  showTallies(report.tallies);
  showRecent(report.recent);
}
