"""Runs the code blocks of docs/clients.md as they stand."""

import json
import os
import re
import subprocess
import sys

import pytest

from bridges import Bridge
from fleet import BIN, PATIENCE, ROOT, json_lines
from sites import page

INTERPRETERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
BLOCKS = [((section.partition("\n")[0], language), code)
          for section in (ROOT / "docs/clients.md").read_text().split("\n## ")
          for language, code in re.findall(r"^```(\w*)\n(.*?)^```", section, re.M | re.S)]

in_each_language = pytest.mark.parametrize("language", INTERPRETERS)


@pytest.fixture
def site(serve):
    return serve({"/a": page("A"), "/b": page("B"), "/orders": page("Ordered")})


@pytest.fixture
def example(fleet, site):
    """Runs one block, and returns what it printed."""
    environment = {"PATH": f"{BIN}:{os.environ['PATH']}", "TRAWL_REDIS": fleet.url,
                   "SITE": site.url(""), "BRIDGE": Bridge(fleet).url}
    fleet.start_all()
    return lambda heading, language: subprocess.run(
        [*INTERPRETERS[language], dict(BLOCKS)[heading, language]], env=environment, check=True,
        stdout=subprocess.PIPE, text=True, timeout=PATIENCE).stdout


def titles(records):
    return sorted(record["title"] for record in records)


def stored(fleet):
    fleet.wait()
    return {record["title"]: record["id"] for record in fleet.records()}


def test_the_page_has_no_block_that_is_not_run_here():
    in_both = ["Push to the inbox", "Wait for a reply", "Consume every record",
               "Fetch through the bridge"]
    run = [(heading, language) for heading in in_both for language in INTERPRETERS]
    assert [name for name, _ in BLOCKS] == [*run, ("Queue through the bridge", "sh")]


@in_each_language
def test_pushed_jobs_are_stored(example, fleet, language):
    example("Push to the inbox", language)
    assert stored(fleet) == {"A": None, "B": "order-17"}


@in_each_language
def test_a_reply_has_the_body(example, language):
    assert json.loads(example("Wait for a reply", language))["body"] == "<title>A</title>"


def test_the_shell_consumes_every_record(example):
    assert titles(json_lines(example("Consume every record", "sh"))) == ["A", "B"]


def test_python_consumes_every_record_and_one_left_by_a_crash(example, fleet, site):
    fleet.config(results_list="app:results")
    fleet.run(site.url("/a"), site.url("/b"))
    fleet.redis.lmove("app:results", "app:working")
    assert titles(json_lines(example("Consume every record", "python"))) == ["A", "B"]
    assert not fleet.redis.keys("app:*")


@in_each_language
def test_the_bridge_sends_the_request_and_returns_its_record(example, site, language):
    assert json.loads(example("Fetch through the bridge", language))["title"] == "Ordered"
    assert [(r.method, json.loads(r.body)) for r in site.got()] == [("POST", {"sku": 17})]


def test_the_bridge_queues_json_lines(example, fleet):
    assert example("Queue through the bridge", "sh") == '{"queued":2}\n'
    assert stored(fleet) == {"A": None, "B": "order-17"}
