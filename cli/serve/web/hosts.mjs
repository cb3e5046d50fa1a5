// The table of hosts, whose rows keep their places so that a click hits what it was aimed at.

import { button, byId, emptyRow, html, isAimedAt, keepingAim, setKeyed, setText } from "./dom.mjs";
import { NONE, count, localTimes } from "./format.mjs";
import { ask, throttled, withQuery } from "./server.mjs";

let shown = [];
let shownSearch = "";
let latest = 0;

function row({ host, waiting, fetching, held_by, paused }) {
  const verb = paused ? "Resume" : "Pause";
  return html("tr", { "data-key": host },
    html("td", {}, button("why", host, host, `Explain ${host}`)),
    html("td", { class: "number" }, waiting === undefined ? NONE : count(waiting)),
    html("td", { class: "number minor" }, fetching === undefined ? NONE : count(fetching)),
    html("td", { class: "muted" }, localTimes(held_by ?? NONE)),
    html("td", { class: "number" }, button(verb.toLowerCase(), host, verb, `${verb} ${host}`)));
}

// The hosts that are shown keep their order, and one passes another only with far more waiting.
function arrange(hosts) {
  const places = new Map(shown.map(({ host }, place) => [host, place]));
  const placeOf = ({ host }) => places.get(host) ?? shown.length;
  const arranged = [];
  for (const each of [...hosts].sort((a, b) => placeOf(a) - placeOf(b))) {
    const passed = arranged.findIndex((other) => each.waiting > 2 * other.waiting + 10);
    arranged.splice(passed < 0 ? arranged.length : passed, 0, each);
  }
  return arranged;
}

// While the table is aimed at, no row comes, goes or moves.
function inPlace(hosts) {
  return shown.map(({ host, paused }) => hosts.find((each) => each.host === host) ?? { host, paused });
}

function draw() {
  const nothing = emptyRow(shownSearch ? "No host with jobs has that in its name." : "Nothing is waiting.");
  keepingAim(() => setKeyed(byId("hosts"), shown.length ? shown.map(row) : [nothing]));
}

async function load() {
  const [turn, search] = [++latest, byId("host-search").value.trim()];
  const answer = await ask(withQuery("hosts", { search })).catch(() => null);
  if (answer && turn === latest) {
    shown = search === shownSearch ? shown : [];
    shown = shown.length && isAimedAt(byId("hosts")) ? inPlace(answer.hosts) : arrange(answer.hosts);
    shownSearch = search;
    draw();
    setText(byId("more-hosts"), answer.more ? "There are more. Search for any of them." : "");
  }
}

export const refreshHosts = throttled(load, 500);

export function showHostPause(name, paused) {
  latest++; // An answer that is on its way may be from before the action.
  shown = shown.map((each) => each.host === name ? { ...each, paused } : each);
  draw();
}

byId("host-search").addEventListener("input", load);
