// Talks to the server: asks for the report every second, and sends the operator's actions.

import { chartReport } from "./chart.mjs";
import { byId, html, setText } from "./dom.mjs";
import { plural } from "./format.mjs";
import { showReport, showState } from "./view.mjs";

const POLL_MS = 1000;
const POLL_PATIENCE_MS = 10_000;
const NOTICE_MS = 6000;

let pollTimer, noticeTimer;
let latestPoll = 0;

// The token is kept for this tab alone, and travels in a header, which no other site can forge.
async function ask(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("the server does not answer; a local crawl's server ends with the crawl");
  });
  const answer = await response.json();
  if (!response.ok) {
    throw Object.assign(new Error(answer.error_detail), { status: response.status });
  }
  return answer;
}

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

// An action polls out of turn, so an answer may have been overtaken.
async function poll() {
  const turn = ++latestPoll;
  clearTimeout(pollTimer);
  const { report, error } = await ask("status", { signal: AbortSignal.timeout(POLL_PATIENCE_MS) })
    .then((report) => ({ report }), (error) => ({ error }));
  if (turn !== latestPoll) {
    return;
  }
  if (error?.status === 401) {
    askForToken();
    return;
  }
  pollTimer = setTimeout(poll, POLL_MS);
  if (error) {
    showState("offline");
    setText(byId("outage"), `Not up to date: ${error.message}. Trying again.`);
  } else {
    showLocked(false);
    showReport(report);
    chartReport(report);
  }
}

function notify(text) {
  setText(byId("notice"), text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => setText(byId("notice"), ""), NOTICE_MS);
}

const OUTCOMES = {
  pause: (host) => `Paused ${host || "the crawl"}. Requests in flight finish.`,
  resume: (host) => `Resumed ${host || "the crawl"}.`,
  retry: (_, { retried }) => `Queued ${plural(retried, "dead job")} again.`,
};

async function act(action, host = "") {
  try {
    notify(OUTCOMES[action](host, await ask(action, { method: "POST", body: host })));
  } catch (error) {
    notify(`Could not ${action}: ${error.message}.`);
  }
  poll();
}

async function explain(subject) {
  byId("subject").value = subject;
  const lines = await ask(`why?${new URLSearchParams({ subject })}`).then(
    (why) => why.lines.map((line) => html("li", {}, line)),
    (error) => [html("li", { class: "bad" }, error.message)]);
  byId("explanation").replaceChildren(...lines);
  byId("why").parentNode.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", ({ target }) => {
  const { action, subject } = target.closest("[data-action]")?.dataset ?? {};
  if (action === "why") {
    explain(subject);
  } else if (action) {
    if (subject) {
      target.blur(); // or its row would count as in use, and keep the old verb
    }
    act(action, subject);
  }
});

byId("why").addEventListener("submit", (event) => {
  event.preventDefault();
  explain(byId("subject").value);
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
poll();
