// What the crawl lacks: hosts that are down, pages given up on, and links put off.

import { button, byId, html, keepingAim, setKeyed } from "./dom.mjs";
import { count, plural, time } from "./format.mjs";
import { ask, throttled } from "./server.mjs";

const MOST_LESSONS = 10;

let deferred = { reasons: [], learned: {} };
let deferredFor; // the progress of the crawl when `deferred` was read

function item(key, tag, isBad, text, host) {
  return html("li", { "data-key": key },
    html("span", { class: isBad ? "chip bad" : "chip" }, tag),
    html("span", {}, text),
    ...host ? [button("why", host, "Why?", `Why? ${host}`)] : []);
}

function rest(tag, shown, total, noun) {
  return total > shown.length
    ? [item(`more ${tag}`, tag, false, `And ${plural(total - shown.length, `more ${noun}`)}.`)] : [];
}

function outages({ down, down_count }) {
  return [...down.map(({ origin, host, wall, error, since, until, next_probe }) =>
    item(`down ${origin} ${wall}`, wall ? "blocking" : "down", true,
      `${origin}, since ${time(since)}: ${error}. It is tried again at ${time(next_probe)}, ` +
      `and its jobs wait until ${time(until)}.`, host)),
  ...rest("down", down, down_count, "origin")];
}

function losses({ missing, missing_hosts, capped_links, partial_pages, restored_at }) {
  return [
    ...missing.map(({ host, pages, error }) => item(`missing ${host}`, "missing", true,
      `${plural(pages, "page")} of ${host}: ${error}. A retry asks for them again.`, host)),
    ...rest("missing", missing, missing_hosts, "host"),
    capped_links && item("capped", "missing", true,
      `A cap against traps has stopped ${plural(capped_links, "link")} that may be real.`),
    partial_pages && item("partial", "missing", true,
      `A limit, such as max-body, has cut ${plural(partial_pages, "page")} short.`),
    restored_at && item("restored", "restored", false,
      `Redis lost the crawl at ${time(restored_at)}, and it was restored from the store.`),
  ].filter(Boolean);
}

function linksPutOff({ reasons, learned }) {
  const lessons = Object.entries(learned).sort((a, b) => b[1] - a[1]);
  const shown = lessons.slice(0, MOST_LESSONS);
  return [
    ...reasons.map(({ reason, links, because, cure }) => item(reason, "put off", false,
      `${plural(links, "link")}${links === 1 ? "," : ", each"} because ${because}. To go on, ${cure}.`)),
    ...shown.map(([lesson, links]) =>
      item(lesson, "trap", false, `${lesson}. Links put off: ${count(links)}.`)),
    ...rest("trap", shown, lessons.length, "lesson"),
  ];
}

// The store counts those links one by one, so it is asked only after the crawl has moved.
const refreshDeferred = throttled(async (progress) => {
  try {
    deferred = await ask("deferred");
    deferredFor = progress;
  } catch {
    deferredFor = undefined; // The table of results shows what is wrong with the store.
  }
}, 2000);

export function showGaps(report) {
  const progress = JSON.stringify([report.done, report.phase, report.tallies.skipped]);
  if (progress !== deferredFor && report.has_store) {
    refreshDeferred(progress);
  }
  const items = [...outages(report), ...losses(report), ...linksPutOff(deferred)];
  keepingAim(() => {
    setKeyed(byId("gaps"), items);
    byId("gaps").parentNode.hidden = items.length === 0;
  });
}
