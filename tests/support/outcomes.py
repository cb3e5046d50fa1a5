"""Reading what a crawl has left: its records, its summary and its CSV."""

import csv
import io
import re


def by_target(records):
    found = {"/" + record["url"].split("/", 3)[3]: record for record in records}
    assert len(found) == len(records), "a target has two records"
    return found


def not_taken(done):
    """The summary's counts of links by reason, less the duplicates."""
    line = re.search(r"links not taken(.*)|\Z", done.stderr)[1] or ""
    return {why: int(count) for count, why in re.findall(r"(\d+) (\w+)", line)
            if why != "duplicate"}


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))
