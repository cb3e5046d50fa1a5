"""Real sites: Python's manual, and PostgreSQL's, whose titles are known without Trawl."""

import html
import re
from pathlib import Path

MANUAL = max(Path("/usr/share/doc").glob("postgresql-doc-*/html"))
PYTHON = Path("/usr/share/doc/python3/html").resolve()


def manual_titles():
    """Each page that links lead to from index.html, with its title."""
    titles, waiting = {}, ["index.html"]
    while waiting:
        name = waiting.pop()
        if name not in titles and (MANUAL / name).is_file():
            text = (MANUAL / name).read_text()
            title = html.unescape(re.search("<title>(.*?)</title>", text, re.S)[1])
            titles[name] = re.sub("[ \t\n]+", " ", title).strip(" ")
            waiting += re.findall(r'<a [^>]*href="([^":#]+\.html)', text)
    return titles
