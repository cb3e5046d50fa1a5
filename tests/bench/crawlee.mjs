// Usage: node crawlee.mjs MODULES BROWSER PAGES
// PAGES is a JSON file of each URL and a text to wait for. Prints a line with each page's text.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const [modules, browser, file] = process.argv.slice(2);
const { PlaywrightCrawler, log } = createRequire(`${modules}/`)("@crawlee/playwright");
const pages = JSON.parse(readFileSync(file, "utf8"));

log.setLevel(log.LEVELS.ERROR);
await new PlaywrightCrawler({
  launchContext: {
    launchOptions: {
      executablePath: browser,
      args: ["--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"],
    },
  },
  async requestHandler({ page, request }) {
    await page.waitForFunction((text) => document.body.innerText.includes(text), pages[request.url]);
    console.log(JSON.stringify({ url: request.url, text: await page.innerText("body") }));
  },
}).run(Object.keys(pages).map((url) => ({ url, uniqueKey: url })));
