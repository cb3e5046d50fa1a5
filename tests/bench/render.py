"""Rendering: CPU a page beside Crawlee's PlaywrightCrawler, what `render auto` costs on a site that
needs no browser, and the memory of a long run. `--parts` names some of these."""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from harness import measure, options, scratch, spread, verdict

from fleet import BIN, BUILD, ROOT, Fleet, descendants, json_lines
from manuals import POSTGRESQL
from scenarios import applications
from servers import Nginx
from sites import Site

PACKAGES = ["@crawlee/playwright@3.18.1", "playwright@1.66.1"]
SCRIPT = Path(__file__).resolve().with_name("crawlee.mjs")


def others_cpu():
    """The machine's CPU seconds but for this process, which is the web server. Nobody waits for
    the processes in a browser's sandbox, so no parent's account has them."""
    user, nice, system, _, _, hard, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + hard + soft) / os.sysconf("SC_CLK_TCK") - time.process_time()


def run_whole(command, folder):
    """Returns its output, its seconds and its CPU. The machine must be idle otherwise."""
    before, began = others_cpu(), time.monotonic()
    output = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True,
                            check=True).stdout
    return output, time.monotonic() - began, others_cpu() - before


def compare(kind, count, times):
    made = kind(count)
    site = Site({"*": made})
    texts = {site.url(target): text for target, text in made.texts.items()}
    commands = {
        "Trawl": [BIN / "trawl", "crawl", "-i", "seeds", "--follow", "off", "--delay", 0,
                  "--render", "always", "--keep", "text", "-o", "-"],
        "Crawlee": ["node", SCRIPT, BUILD / "crawlee", shutil.which("chromium-headless-shell"),
                    "pages.json"]}
    runs = {name: [] for name in commands}
    for name in list(commands) * times:
        with scratch() as folder:
            (folder / "seeds").write_text("\n".join(texts))
            (folder / "pages.json").write_text(json.dumps(texts))
            before = len(site.got())
            output, seconds, cpu = run_whole(commands[name], folder)
        got = {line["url"]: line["text"] for line in json_lines(output)}
        assert all(text in got[url] for url, text in texts.items()), f"{name} lacks some text"
        runs[name].append((cpu / count * 1000, count / seconds, (len(site.got()) - before) / count))
    site.stop()
    print(f"{kind.__name__}, {count} pages; median (least-most) of {times}")
    for name, each in runs.items():
        costs, rates, requests = zip(*each)
        print(f"  {name:8} {spread(costs, '.0f')} ms of CPU a page, "
              f"{spread(rates, '.1f')} pages/s, {statistics.median(requests):.1f} requests a page")
    own, other = (statistics.median(cost for cost, _, _ in each) for each in runs.values())
    print(f"  CPU, Trawl / Crawlee: {verdict(own / other, '.2f', at_most=0.25)}", flush=True)


def against_crawlee(args):
    subprocess.run(["npm", "install", "--prefix", BUILD / "crawlee", "--ignore-scripts",
                    "--no-audit", "--no-fund", *PACKAGES], check=True, stdout=subprocess.DEVNULL)
    for kind in applications.ALL:
        if not args.only or kind.__name__ == args.only:
            compare(kind, args.pages, args.times)


def auto_on_a_manual(args):
    seconds = {"off": [], "auto": []}
    with scratch() as served:
        nginx = Nginx(served, POSTGRESQL, ["127.0.0.1"], logged=False)
        try:
            for mode in list(seconds) * 5 * args.times:
                with scratch() as folder:
                    seconds[mode].append(measure(
                        [BIN / "trawl", "crawl", nginx.url("/index.html", "127.0.0.1"), "--render",
                         mode, "--delay", 0, "--host-connections", 32], folder).seconds)
        finally:
            nginx.stop()
    ratio = statistics.median(seconds["auto"]) / statistics.median(seconds["off"])
    print(f"PostgreSQL manual, seconds: off {spread(seconds['off'], '.2f')}, auto "
          f"{spread(seconds['auto'], '.2f')}, so {verdict(ratio, '.2f', at_most=1.25)}", flush=True)


def megabytes(pid):
    """The proportional set size, which counts what processes share only once."""
    total = 0
    for each in [pid, *descendants(pid)]:
        with contextlib.suppress(OSError, IndexError):
            total += int(Path(f"/proc/{each}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return total / 1024


def long_run(args):
    site, samples = Site({"*": applications.React(args.long)}), []
    with scratch() as folder:
        fleet = Fleet(folder)
        try:
            fleet.config(delay=0, render="always", follow="off")
            renderer = fleet.start_all(renderers=1)[-1]
            fleet.push(*(site.url(f"/p/{n}") for n in range(args.long)))
            while (done := fleet.count("done")) < args.long:
                samples.append((done * 5 // args.long, megabytes(renderer.pid)))
                time.sleep(0.5)
            assert sum(record["rendered"] is True for record in fleet.records()) == args.long
        finally:
            fleet.close()
    site.stop()
    peaks = [max(size for fifth, size in samples if fifth == n) for n in range(5)]
    print(f"Peak MB of a renderer and its browser in each fifth of {args.long:,} pages: "
          + ", ".join(f"{peak:.0f}" for peak in peaks), flush=True)


PARTS = {"crawlee": against_crawlee, "auto": auto_on_a_manual, "memory": long_run}


def main():
    args = options(__doc__, times=3, parts=",".join(PARTS), only="", pages=100, long=5000)
    subprocess.run([ROOT / "tests/install-npm-packages", BUILD / "node"], check=True)
    for part in args.parts.split(","):
        PARTS[part](args)


if __name__ == "__main__":
    main()
