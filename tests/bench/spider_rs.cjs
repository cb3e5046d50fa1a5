// Usage: node spider_rs.cjs SEED... Writes each page's URL to out.txt. NODE_PATH has the package.
const { writeFileSync } = require("node:fs");
const { Website } = require("@spider-rs/spider-rs");

const NOT_PAGES = ["/_sources", "/_downloads", "/_images", "/_static"];
const urls = [];

function crawl(seed) {
  const site = new Website(seed).withRespectRobotsTxt(true).withBlacklistUrl(NOT_PAGES).build();
  return site.crawl((_error, page) => page.statusCode === 200 && urls.push(page.url));
}

// The package keeps Node running once it has been given a callback.
Promise.all(process.argv.slice(2).map(crawl)).then(() => setImmediate(() => {
  writeFileSync("out.txt", urls.join("\n"));
  process.exit();
}));
