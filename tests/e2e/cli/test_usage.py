"""The command lines: help, mistakes, settings and status."""

import os
import re
import subprocess
from pathlib import Path

import pytest
import redis

from fleet import BIN, eventually, trawl
from sites import Gate, free_port, page

DAEMONS = ["trawl-fetcher", "trawl-parser", "trawl-updater", "trawl-renderer"]


@pytest.mark.slow
def test_every_program_and_command_has_help_and_a_version():
    listing = trawl("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    commands = [["trawl", line.split()[0]] for line in listing.splitlines()]
    assert len(commands) >= 14
    for program, *words in [["trawl"], *commands, *([name] for name in DAEMONS)]:
        assert subprocess.check_output([BIN / program, *words, "--help"]).startswith(b"Usage: ")
        assert subprocess.check_output([BIN / program, *words, "--version"], text=True).startswith(
            f"{program} 0.")


def flags_in(text):
    return set(re.findall(r"^  (?:-., )?(--[a-z-]+)", text, re.MULTILINE))


def test_the_help_of_crawl_fits_a_screen_and_says_where_the_other_flags_are():
    short, full = trawl("crawl", "--help").stdout, trawl("crawl", "--help-all").stdout
    lines = short.splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    assert "--help-all" in lines[-1]
    assert {"--output", "--field", "--max-pages"} < flags_in(short) < flags_in(full)
    assert {"--allow-net", "--worker-timeout"} < flags_in(full)
    assert re.search(r"--delay .*(\(.*\))", short)[1] == re.search(r"--delay .*(\(.*\))", full)[1]


def test_a_command_with_few_flags_shows_them_all_in_either_help():
    assert trawl("export", "--help").stdout == trawl("export", "--help-all").stdout


@pytest.mark.parametrize("args, message", [
    (["crwal"], 'did you mean "crawl"?'),
    (["example.org"], "trawl crawl URL"),
    (["crawl"], "give a URL"),
    (["crawl", "a.test", "--max-page", "3"], "did you mean --max-pages?"),
    (["crawl", "a.test", "--zzzzzzzz"], "--help-all lists them"),
    (["crawl", "a.test", "--depth=3"], "did you mean --max-depth?"),
    (["crawl", "a.test", "--delay", "5"], "a duration with a unit"),
    (["crawl", "a.test", "--delay"], "--delay needs a value"),
    (["crawl", "a.test", "--scope", "site"], "host|domain|prefix|any"),
    (["crawl", "a.test", "--keep", "link"], 'did you mean "links"?'),
    (["crawl", "a.test", "--exclude", "a(b"], "position"),
    (["crawl", "a.test", "--host-connections", "0"], "at least 1"),
    (["crawl", "a.test", "--allow-net", "10.0.0.0/99"], "--allow-net"),
    (["crawl", "a.test", "--agent", "a\r\nX: y"], "line break"),
    (["crawl", "a.test", "-o", "out.ods"], ".csv"),
    (["crawl", "ftp://a.test/"], "ftp"),
    (["config", "dealy=1s"], 'did you mean "delay"?'),
    (["config", "--host", "a.test", "scope=any"], "whole crawl"),
    (["config", "header=X-Token: 1"], "--host"),
    (["push", "a.test", "--delay", "1s"], "trawl config delay=VALUE"),
    (["status", "--name", "a b"], "--name"),
    (["status", "--redis", "localhost"], "redis://"),
    (["export"], "--dir"),
    (["cancel"], "--host"),
])
def test_a_mistake_is_one_line_and_exit_2_and_touches_nothing(args, message):
    done = trawl(*args, code=2, env={**os.environ, "TRAWL_REDIS": "unix:nowhere"})
    assert message in done.stderr and done.stderr.count("\n") == 1
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("command", [["trawl", "status"], ["trawl-fetcher"], ["trawl-parser"],
                                     ["trawl-updater", "--store", "pages.db"]])
def test_no_redis_is_one_line_with_the_cure_and_no_password(command):
    url = f"redis://user:hunter2@127.0.0.1:{free_port()}/0"
    done = subprocess.run([BIN / command[0], *command[1:], "--redis", url], capture_output=True,
                          text=True, timeout=60)
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert "connection refused" in done.stderr and "start redis-server" in done.stderr
    assert "hunter2" not in done.stderr


def test_an_unwritable_store_stops_the_updater_with_one_line(fleet):
    updater = fleet.start("updater", "--store", "/proc/none/pages.db")
    assert updater.process.wait(60) == 1
    assert updater.log().count("\n") == 1 and "/proc/none/pages.db" in updater.log()


def test_a_fetcher_says_when_it_cannot_raise_its_file_limit(fleet):
    fetcher = fleet.start("fetcher", prefix=["prlimit", "--nofile=256:1024"])
    eventually(lambda: "cannot be raised past 1024" in fetcher.log())


def test_flags_come_from_the_environment_and_names_and_databases_part_crawls(fleet):
    environment = {**os.environ, "TRAWL_REDIS": f"{fleet.url}/3", "TRAWL_NAME": "other"}
    trawl("push", "a.test", env=environment)
    trawl("push", "b.test", "--name", "third", env=environment)
    assert fleet.redis.llen("other:fetch") == 0
    database = redis.Redis.from_url(f"{fleet.url}/3")
    assert database.lrange("other:fetch", 0, -1) == [b"https://a.test/"]
    assert database.lrange("third:fetch", 0, -1) == [b"https://b.test/"]


def test_push_says_how_many_it_queued_and_whether_links_are_followed(fleet):
    assert fleet.trawl("push", "a.test", "b.test").stdout == (
        "Queued 2 jobs; links will be followed.\n")
    fleet.config(follow="off")
    assert fleet.trawl("push", "a.test").stdout == "Queued 1 job; links will not be followed.\n"


def test_config_sets_replaces_restores_and_hides_secrets(fleet):
    fleet.config("exclude=a", "exclude=b", "retries=7")
    fleet.config("exclude=c", "retries=")
    fleet.config("--host", "A.test", "delay=2s", "bearer-token=hunter2")
    lines = fleet.config().stdout.splitlines()
    assert [line for line in lines if line.startswith("exclude")] == ["exclude=c"]
    assert {"retries=3", "--host a.test delay=2s", "--host a.test bearer-token=(hidden)"} <= set(
        lines)


def test_a_change_reaches_running_daemons(fleet, serve):
    site = serve({"*": page()})
    fleet.config(delay="1h")
    fleet.start_all()
    fleet.push(site.url("/a"))
    eventually(lambda: site.got("/robots.txt") and fleet.count("waiting"))
    fleet.config(delay=0, agent="changed/1")
    fleet.wait()
    assert site.got("/a")[0].header("User-Agent") == "changed/1"


def test_status_and_wait_follow_a_job_through(fleet, serve):
    gate = Gate(page())
    site = serve({"/": gate})
    fleet.push(site.url())
    assert fleet.status()["queues"] == {"fetch": 1, "parse": 0, "update": 0, "dead": 0}
    fleet.start("fetcher")
    eventually(site.got)
    assert fleet.count("fetching") == 1
    assert "0 of 1" in fleet.trawl("wait", "--timeout", "50ms", code=1).stderr
    gate.open()
    for role, stage, queue in (("parser", "parsing", "parse"), ("updater", "updating", "update")):
        status = eventually(lambda: (s := fleet.status())[stage] and s)
        assert status["state"] == "running" and status["queues"][queue] == 1
        assert fleet.redis.lindex(f"trawl:{queue}", 0).startswith('{"v":2,')
        fleet.start(role)
    fleet.wait()
    assert fleet.status()["state"] == "finished"
    assert fleet.counts() == dict(admitted=1, waiting=0, fetching=0, parsing=0, updating=0, done=1)
    assert all(key.startswith("trawl:") for key in fleet.redis.keys())
