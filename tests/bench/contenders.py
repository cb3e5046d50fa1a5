"""How each crawler is run, with its best settings. Each returns its run and the pages it got."""

import re
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from harness import measure

from fleet import BIN, BUILD, json_lines, trawl

NOT_PAGES = ["/_sources", "/_downloads", "/_images", "/_static"]  # of the Python manual
SPIDER = Path(__file__).resolve().with_name("spider.py")
SPIDER_RS = "@spider-rs/spider-rs@0.0.157"
FIELDS = ["name=title", "heading=.title", "next=a[accesskey=n]@href"]


def run_trawl(folder, seeds, authority=None, flags=(), connections=32):
    run = measure([BIN / "trawl", "crawl", *seeds, "--dir", "crawl", "--delay", "0",
                   "--host-connections", connections, "--exclude", "|".join(NOT_PAGES),
                   *(["--ca-file", authority] if authority else []), *flags], folder)
    records = json_lines(trawl("export", "--dir", folder / "crawl", "--status", "200").stdout)
    return run, {record["url"]: record.get("fields") for record in records}


def run_trawl_with_fields(folder, seeds, authority=None):
    return run_trawl(folder, seeds, authority,
                     [*(f"--field={field}" for field in FIELDS), "-o", "out.jsonl"])


def saved_pages(folder, seeds):
    first = urlsplit(seeds[0])
    return {f"{first.scheme}://{host.name.partition(':')[0]}:{first.port}/{path.relative_to(host)}":
            None for host in (folder / "out").iterdir() for path in host.rglob("*.html")}


def wget_flags(authority):
    return ["--recursive", "--level=0", "--quiet", "--directory-prefix=out",
            *([f"--ca-certificate={authority}"] if authority else [])]


def run_wget2(folder, seeds, authority=None, threads=10):
    """Exit 8 means that a link was broken. It is faster taking the few assets than filtering."""
    run = measure(["wget2", *wget_flags(authority), f"--max-threads={threads}", "--no-ocsp",
                   "--no-hsts", *seeds], folder, codes=(0, 8))
    return run, saved_pages(folder, seeds)


def run_wget(folder, seeds, authority=None):
    """It makes one request at a time, so each host gets a process."""
    (folder / "seeds").write_text("\n".join(seeds))
    run = measure(["xargs", "-a", "seeds", "-n", 1, "-P", len(seeds), "wget", "--no-hsts",
                   "--exclude-directories=" + ",".join(NOT_PAGES), *wget_flags(authority)], folder,
                  codes=(0, 123))
    return run, saved_pages(folder, seeds)


def run_scrapy(folder, seeds, authority=None, flags=()):
    run = measure(["/usr/bin/python3", "-m", "scrapy", "runspider", SPIDER,
                   "-a", "seeds=" + ",".join(seeds), *flags, "-o", "out.jsonl"], folder)
    items = json_lines((folder / "out.jsonl").read_text())
    return run, {item["url"]: item["fields"] if flags else None for item in items}


def run_scrapy_with_fields(folder, seeds, authority=None):
    return run_scrapy(folder, seeds, authority, ["-a", "fields=yes"])


def run_spider_rs(folder, seeds, authority=None):
    """It keeps nothing but the URLs."""
    prefix = BUILD / "spider-rs"
    if not prefix.exists():
        subprocess.run(["npm", "install", "--prefix", prefix, "--ignore-scripts", "--no-audit",
                        "--no-fund", SPIDER_RS], check=True, stdout=subprocess.DEVNULL)
    run = measure(["env", f"NODE_PATH={prefix}/node_modules", "node",
                   SPIDER.with_name("spider_rs.cjs"), *seeds], folder)
    urls = (folder / "out.txt").read_text().split()
    return run, {url: None for url in urls if url.endswith(".html")}


def wrk_rate(folder, origin, targets, with_gzip):
    """Requests a second for the same pages, with nothing done to the answers."""
    header = ', {["Accept-Encoding"] = "gzip"}' if with_gzip else ""
    (folder / "pages.lua").write_text(f"""
        local targets, at = {{ {",".join(f'"/{target}"' for target in targets)} }}, 0
        function init()
          for i, target in ipairs(targets) do targets[i] = wrk.format("GET", target{header}) end
        end
        function request() at = at % #targets + 1 return targets[at] end""")
    report = subprocess.check_output(["wrk", "-t1", "-c64", "-d2s", "-s", folder / "pages.lua",
                                      origin], text=True)
    assert "Non-2xx" not in report, report
    return float(re.search(r"Requests/sec: *([\d.]+)", report)[1])
