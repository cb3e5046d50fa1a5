// Makes Markdown of each file in a folder, with Mozilla's Readability and Turndown.
// Usage: node readability.mjs FOLDER_WITH_NODE_MODULES FOLDER_OF_PAGES
import {readdirSync, readFileSync} from "node:fs";
import {createRequire} from "node:module";

const [modules, pages] = process.argv.slice(2);
const require = createRequire(`${modules}/`);
const {Readability} = require("@mozilla/readability");
const {parseHTML} = require("linkedom");
const turndown = new (require("turndown"))();

// Readability throws on a few malformed pages, which then give nothing.
function read(html) {
  try {
    return new Readability(parseHTML(html).document).parse();
  } catch {
    return null;
  }
}

for (const name of readdirSync(pages)) {
  const article = read(readFileSync(`${pages}/${name}`, "utf8"));
  console.log(JSON.stringify({name, markdown: article ? turndown.turndown(article.content) : ""}));
}
