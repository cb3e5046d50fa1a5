// Makes Markdown of each file in a folder, with Mozilla's Readability and Turndown.
// Usage: node readability.mjs FOLDER_WITH_NODE_MODULES FOLDER_OF_PAGES
import {readdirSync, readFileSync} from "node:fs";
import {createRequire} from "node:module";

const [modules, pages] = process.argv.slice(2);
const require = createRequire(`${modules}/`);
const {Readability} = require("@mozilla/readability");
const {parseHTML} = require("linkedom");
const turndown = new (require("turndown"))();

for (const name of readdirSync(pages)) {
  const article = new Readability(parseHTML(readFileSync(`${pages}/${name}`, "utf8")).document).parse();
  console.log(JSON.stringify({name, markdown: article ? turndown.turndown(article.content) : ""}));
}
