// One page of the results, opened: its fields, what changed, its items and its text.

import { button, byId, html, link } from "./dom.mjs";
import { count, localTimes } from "./format.mjs";
import { ask, withQuery } from "./server.mjs";

let latest = 0;

// The server gives a set of fields as [[name, text or null]...].
export const fieldNames = (sets) => [...new Set(sets.flat().map(([name]) => name))];
export const value = (text) => text ?? html("i", { class: "muted" }, "empty");

const section = (title, ...body) => html("section", {}, html("h3", {}, title), ...body);

function pairs(title, list) {
  return list.length > 0 && section(title, html("dl", { class: "pairs" },
    ...list.flatMap(([name, text]) => [html("dt", {}, name), html("dd", {}, value(text))])));
}

function table(heads, rows) {
  return html("div", { class: "scroller" }, html("table", {},
    html("thead", {}, html("tr", {}, ...heads.map((head) => html("th", {}, head)))),
    html("tbody", {}, ...rows.map((cells) =>
      html("tr", {}, ...cells.map((cell) => html("td", {}, cell)))))));
}

const some = (shown, total) => shown.length < total ? `${count(shown.length)} of ${count(total)}` : count(total);

function changes({ changes: all, change, round }) {
  const named = all.filter(([name]) => name !== null);
  if (round === 1 || !change) {
    return false;
  }
  return section(`In round ${round}: ${change}`,
    ...named.length ? [table(["Field", "Was", "Is"], named.map((cells) => cells.map(value)))] : [],
    ...named.length < all.length
      ? [html("p", { class: "muted" }, "Its content differs, but no field does.")] : []);
}

function itemChanges({ item_changes: items, item_change_count }) {
  const spell = (list) => list.map(([name, text]) => `${name}: ${text ?? "empty"}`).join(", ");
  const differences = (item) =>
    spell(item.changes.map(([name, was, is]) => [name, `${was ?? "empty"} → ${is ?? "empty"}`]));
  const title = `Items that changed in the last round (${some(items, item_change_count)})`;
  return items.length > 0 && section(title, table(["Change", "Item", "Difference"],
    items.map((item) => [item.change, spell(item.fields), differences(item)])));
}

function items({ items: all, item_count }) {
  const names = fieldNames(all);
  return all.length > 0 && section(`Items (${some(all, item_count)})`,
    table(names, all.map((item) => names.map((name) => value(item.find(([own]) => own === name)?.[1])))));
}

function texts(page) {
  const kept = Object.entries({ text: "Text", markdown: "Markdown", body: "Body" })
    .filter(([key]) => key in page);
  return kept.length
    ? kept.map(([key, title]) => section(title, html("pre", { dir: "auto", tabindex: 0 }, page[key])))
    : [section("Text",
      html("p", { class: "muted" }, "None was kept. The setting keep can ask for text or markdown."))];
}

function describe(page) {
  return [
    html("h2", { id: "page-title" }, page.title || "No title"),
    html("p", {}, link(page.url), " ", button("why", page.url, "Why?", `Why? ${page.url}`)),
    page.error && html("p", { class: "warning" }, `${page.error}: ${page.error_detail}`),
    pairs("Fields", page.fields),
    changes(page),
    itemChanges(page),
    items(page),
    ...texts(page),
    pairs("Metadata", page.metadata.filter(([, text]) => text !== null)),
    pairs("Record", page.facts.map(([name, text]) => [name, name.endsWith("_at") ? localTimes(text) : text])),
  ].filter(Boolean);
}

export async function openPage(row) {
  const turn = ++latest;
  byId("page").replaceChildren(html("p", { class: "muted" }, "Reading the store…"));
  byId("viewer").showModal();
  const parts = await ask(withQuery("result", { row }))
    .then(describe, (error) => [html("p", { class: "bad" }, error.message)]);
  if (turn === latest) {
    byId("page").replaceChildren(...parts);
  }
}

export const closePage = () => byId("viewer").close();

byId("close").addEventListener("click", closePage);
