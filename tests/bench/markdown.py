"""CPU for each page's Markdown: whole crawls by Trawl and by release 0.1.0, and Readability with
Turndown on files. The pages are a manual's, and those of the labelled set if it is at hand."""

import statistics
import subprocess
from pathlib import Path

from harness import measure, options, scratch
from release import RELEASE, build_release

import labelled_pages
from fleet import BIN, BUILD
from manuals import POSTGRESQL
from servers import Nginx

PACKAGES = ["@mozilla/readability@0.6.0", "turndown@7.2.0", "linkedom@0.18.5"]
SCRIPT = Path(__file__).resolve().with_name("readability.mjs")


def cost(command, count):
    with scratch() as folder:
        return measure(command, folder).cpu_seconds / count * 1e6


def compare(name, pages, times):
    with scratch() as folder:
        folder.chmod(0o755)
        (folder / "pages").mkdir()
        for number, html in enumerate(pages):
            (folder / f"pages/{number}.html").write_text(html, errors="replace")
        nginx = Nginx(folder, folder / "pages", ["127.0.0.1"], logged=False)
        (folder / "seeds").write_text("".join(
            nginx.url(f"/{number}.html", "127.0.0.1") + "\n" for number in range(len(pages))))
        flags = ["crawl", "-i", folder / "seeds", "--dir", "crawl", "--delay", 0,
                 "--follow", "off", "--host-connections", 32, "--keep", "markdown"]
        try:
            runs = [[cost([program, *flags], len(pages))
                     for program in (BIN / "trawl", build_release(RELEASE))] for _ in range(times)]
        finally:
            nginx.stop()
        now, before = map(statistics.median, zip(*runs))
        peer = cost(["node", SCRIPT, BUILD / "readability", folder / "pages"], len(pages))
    print(f"{name}, {len(pages)} pages, µs of CPU each: Trawl {now:,.0f}; 0.1.0 {before:,.0f}, so "
          f"{now / before:.2f}; Readability and Turndown {peer:,.0f}, or {peer / now:.1f} times",
          flush=True)


def main():
    args = options(__doc__)
    subprocess.run(["npm", "install", "--prefix", BUILD / "readability", "--ignore-scripts",
                    "--no-audit", "--no-fund", *PACKAGES], check=True, stdout=subprocess.DEVNULL)
    compare("PostgreSQL manual", [path.read_text() for path in Path(POSTGRESQL).glob("*.html")],
            args.times)
    if labelled_pages.PAGES.exists():
        compare("Labelled pages", [page["html"] for page in labelled_pages.pages()][::2],
                args.times)


if __name__ == "__main__":
    main()
