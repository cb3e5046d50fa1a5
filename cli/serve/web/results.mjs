// The table of results: the store's rows, the newest first, a page at a time.

import {
  button, byId, emptyRow, html, isAimedAt, keepingAim, link, setChildren, setKeyed, setText,
} from "./dom.mjs";
import { NONE, count, time } from "./format.mjs";
import { fieldNames, value } from "./page.mjs";
import { ask, throttled, withQuery } from "./server.mjs";

const ROWS_IN_A_PAGE = 50;
const MOST_COLUMNS = 6;
const TYPING_MS = 250;
const NEEDS_TOKEN = "To see the results, open the URL that Trawl printed, which has the token.";

let starts = [""]; // the `before` of each page up to the one that is shown
let next = null;
let latest = 0;
let isLoading = false;
let loadedFor; // the count of jobs done when the first page was read
let typingTimer;

const isInUse = () => byId("results").querySelector("button") && isAimedAt(byId("results"));

function readForm() {
  return {
    search: byId("search").value.trim(),
    show: byId("show").value,
    in: byId("in-text").checked ? "text" : "",
  };
}

function fieldCell(name, { fields, changes, change: kind }) {
  const field = fields.find(([own]) => own === name);
  const change = kind !== "new" && changes.find(([own]) => own === name);
  return html("td", { "data-label": name },
    ...change ? [html("del", {}, value(change[1])), " "] : [], field ? value(field[1]) : "");
}

function row(result, columns) {
  const isBad = result.error || result.status >= 400;
  const heading = result.error_detail || result.title || result.file || "No title";
  return html("tr", { "data-key": result.row },
    html("td", { class: "word" },
      html("span", { class: isBad ? "chip bad" : "chip" }, result.error ?? result.status ?? NONE)),
    html("td", { class: "page" },
      button("open", result.row, heading, `Open ${result.url}`), link(result.url)),
    ...columns.map((name) => fieldCell(name, result)),
    html("td", { class: "word muted" }, result.round > 1 ? result.change ?? "" : ""),
    html("td", { class: "word number" },
      html("time", { datetime: result.fetched_at }, time(result.fetched_at))));
}

function draw(results, ifNone) {
  const columns = fieldNames(results.map(({ fields }) => fields)).slice(0, MOST_COLUMNS);
  const heads = ["Answer", "Page", ...columns, "Change"].map((name) => html("th", {}, name));
  keepingAim(() => {
    setChildren(byId("result-columns"), [...heads, html("th", { class: "number" }, "Fetched")]);
    setKeyed(byId("results"),
      results.length ? results.map((each) => row(each, columns)) : [emptyRow(ifNone)]);
  });
}

function showPaging(text) {
  setText(byId("paging"), text);
  byId("newer").disabled = starts.length === 1;
  byId("older").disabled = next === null;
}

// A quiet load is one that the reader did not ask for, and it gives way to the reader's pointer.
// The server searches for a fraction of a second at a time, and says where to go on.
async function fill(turn, query, isQuiet) {
  const exact = [];
  const rows = [];
  let before = starts.at(-1);
  while (before !== null && rows.length < ROWS_IN_A_PAGE) {
    const answer = await ask(withQuery("results", { ...query, before }));
    if (turn !== latest || (isQuiet && isInUse())) {
      loadedFor = isQuiet ? undefined : loadedFor;
      return;
    }
    exact.push(...query.show === "all" ? answer.exact : []);
    rows.push(...answer.rows);
    before = rows.length > ROWS_IN_A_PAGE ? rows[ROWS_IN_A_PAGE - 1].row : answer.next;
    const others = rows.slice(0, ROWS_IN_A_PAGE).filter((each) => each.row !== exact[0]?.row);
    draw([...exact, ...others], before === null ? "No row matches." : "Searching…");
    showPaging(before !== null && rows.length < ROWS_IN_A_PAGE
      ? `Searching; up to ${count(before)} rows to go` : `Page ${starts.length}`);
  }
  next = before;
  showPaging(`Page ${starts.length}`);
}

// Rows that were asked for earlier are still worth showing, but not as another search's answer.
function keepOrExplain(isQuiet, failure) {
  if (!isQuiet) {
    draw([], "No rows could be read.");
  }
  showPaging(failure);
}

async function load(isQuiet = false) {
  const turn = ++latest;
  isLoading = true;
  try {
    await fill(turn, readForm(), isQuiet);
  } catch (error) {
    loadedFor = undefined;
    if (turn === latest) {
      keepOrExplain(isQuiet, error.status === 401 ? NEEDS_TOKEN : error.message);
    }
  }
  isLoading &&= turn !== latest;
}

const reload = throttled((done) => {
  loadedFor = done;
  return load(true);
}, 1500);

// Only the first page follows the crawl, and not while the reader points at it.
export function refreshResults({ done, has_store }) {
  byId("browse").hidden = byId("pager").hidden = !has_store;
  if (!has_store) {
    draw([], "This server has no store. Start trawl serve with --store to see the results.");
  } else if (done !== loadedFor && starts.length === 1 && !isLoading && !isInUse()) {
    reload(done);
  }
}

function turnTo(pages) {
  clearTimeout(typingTimer);
  [starts, next] = [pages, null];
  showPaging(`Page ${starts.length}`);
  byId("results").closest(".scroller").scrollTop = 0;
  load();
}

byId("browse").addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => turnTo([""]), TYPING_MS);
});

byId("browse").addEventListener("submit", (event) => {
  event.preventDefault();
  turnTo([""]);
});

byId("newer").addEventListener("click", () => turnTo(starts.slice(0, -1)));
byId("older").addEventListener("click", () => turnTo([...starts, next]));
