"""Real sites for the benchmarks, and which pages a crawl of them has to get."""

import gzip
import posixpath
import re

import harness  # noqa: F401

from scenarios.manual import MANUAL, PYTHON  # noqa: F401

POSTGRESQL = MANUAL


def pages_of(root):
    """The pages that links lead to from index.html."""
    found, waiting = set(), ["index.html"]
    while waiting:
        name = waiting.pop()
        if name not in found and (root / name).is_file():
            found.add(name)
            hrefs = re.findall(r'<a [^>]*href="([^":#]+\.html)', (root / name).read_text())
            waiting += [posixpath.normpath(posixpath.join("/", posixpath.dirname(name), href))[1:]
                        for href in set(hrefs)]
    return sorted(found)


def gzipped_copy(root, folder):
    """For nginx's gzip_static, so that the server's compressing is not what is measured."""
    folder.mkdir()
    for name in pages_of(root):
        (folder / name).symlink_to(root / name)
        (folder / f"{name}.gz").write_bytes(gzip.compress((root / name).read_bytes(), 6))
    return folder
