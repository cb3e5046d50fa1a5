"""The PostgreSQL manual, as a real site whose pages and titles are known without Trawl."""

import html
import re
from pathlib import Path

MANUAL = max(Path("/usr/share/doc").glob("postgresql-doc-*/html"))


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
