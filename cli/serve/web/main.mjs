// Asks for the report every second, says when that fails, and passes the reader's clicks on.

import { act } from "./actions.mjs";
import { chartReport } from "./chart.mjs";
import { byId, keepingAim, setText } from "./dom.mjs";
import { duration, localTimes, time } from "./format.mjs";
import { showGaps } from "./gaps.mjs";
import { refreshHosts, showHostPause } from "./hosts.mjs";
import { closePage, openPage } from "./page.mjs";
import { refreshResults } from "./results.mjs";
import { ask } from "./server.mjs";
import { showEnd, showReport, showState } from "./view.mjs";
import { explain } from "./why.mjs";

const POLL_MS = 1000;
const POLL_PATIENCE_MS = 30_000;
const LATE_MS = 2000; // an answer that takes longer is worth a warning

let pollTimer;
let latestPoll = 0;
let shown; // the `time` of the report that is shown, and when it came
let late; // `since` when no report has come, and the `reason` if one is known
let awaitsEnd = false;
let hasEnded = false;

function showLocked(isLocked) {
  byId("login").hidden = !isLocked;
  byId("actions").hidden = document.querySelector("main").hidden = isLocked;
  setText(byId("outage"), "");
}

function askForToken() {
  showLocked(true);
  showState("locked");
  setText(byId("refusal"), sessionStorage.getItem("token") ? "That is not the token." : "");
  sessionStorage.removeItem("token");
  byId("token").focus();
}

// The server answers /healthz by itself. So if that comes while a report does not, Redis is slow.
async function findReason(trouble) {
  trouble.reason = "no answer has come";
  const isUp = await fetch("healthz").then(() => true, () => false);
  trouble.reason = isUp ? "Redis is not answering" : "the server does not answer";
}

function showLateness() {
  if (!late || hasEnded || performance.now() - late.since < LATE_MS) {
    return;
  }
  if (!late.reason) {
    findReason(late);
  }
  const age = shown && duration((Date.now() - shown.cameMs) / 1000);
  showState("offline");
  keepingAim(() => setText(byId("outage"), `Not up to date: ${localTimes(late.error ?? late.reason)}.` +
    (shown ? ` These numbers are from ${time(shown.time)}, ${age} ago.` : "")));
}

function show(report) {
  shown = { time: report.time, cameMs: Date.now() };
  keepingAim(() => {
    showLocked(false);
    showReport(report);
    chartReport(report);
  });
}

// A local crawl's server ends with the crawl, and answers this request as it does.
async function awaitEnd() {
  awaitsEnd = true;
  const report = await ask("last-status").catch(() => { awaitsEnd = false; });
  if (report) {
    [awaitsEnd, hasEnded] = [false, true];
    latestPoll++;
    show(report);
    showGaps({ ...report, has_store: false });
    showEnd(report);
    clearTimeout(pollTimer);
    pollTimer = setTimeout(poll, 5 * POLL_MS);
  }
}

// An action polls out of turn, so an answer may have been overtaken.
async function poll() {
  const turn = ++latestPoll;
  clearTimeout(pollTimer);
  late ??= { since: performance.now() };
  const { report, error } = await ask("status", { signal: AbortSignal.timeout(POLL_PATIENCE_MS) })
    .then((report) => ({ report }), (error) => ({ error }));
  if (turn !== latestPoll) {
    return;
  }
  if (error?.status === 401) {
    late = undefined;
    askForToken();
    return;
  }
  pollTimer = setTimeout(poll, hasEnded ? 5 * POLL_MS : POLL_MS);
  if (error) {
    late.error = error.message;
    return;
  }
  [late, hasEnded] = [undefined, false];
  show(report);
  showGaps(report);
  refreshHosts();
  refreshResults(report);
  if (!awaitsEnd) {
    awaitEnd();
  }
}

document.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("[data-action]");
  const { action, subject } = button?.dataset ?? {};
  if (action === "why") {
    closePage();
    explain(subject);
  } else if (action === "open") {
    openPage(subject);
  } else if (action && detail < 2) { // The second click of a double click would undo the first.
    act(button, (host, { paused }) => host ? showHostPause(host, paused) : poll());
  }
});

byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value.trim());
  byId("login").reset();
  poll();
});

// `trawl crawl --listen` prints a URL with the token in its fragment, which no request carries.
function takeTokenFromUrl() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    sessionStorage.setItem("token", token);
    history.replaceState(null, "", location.pathname);
  }
}

addEventListener("hashchange", takeTokenFromUrl);
takeTokenFromUrl();
setText(byId("zone"), `Times are in your zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`);
setInterval(showLateness, POLL_MS / 2);
poll();
