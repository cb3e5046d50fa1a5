import os

from fleet import eventually, json_lines, trawl
from sites import answer, free_port, in_turn, page, tree


def test_a_crawl_logs_no_page_unless_it_is_verbose_and_then_each_once(crawl, serve):
    site = serve({"*": tree(5)})
    assert "/p/3" not in crawl(site.url("/p/0")).stderr
    said = crawl(site.url("/p/0"), "--fresh", "-v").stderr
    assert said.count("/p/3") == 1 and f"stored {site.url('/p/3')}: 200 in " in said


def test_each_verbose_daemon_logs_its_own_step_as_json_without_the_password(fleet, serve):
    site = serve({"/": page()})
    environment = {**os.environ, "TRAWL_VERBOSE": "1", "TRAWL_LOG_FORMAT": "json"}
    daemons = [fleet.start("fetcher", "-v", "--log-format", "json"),
               fleet.start("parser", env=environment), fleet.start("updater", env=environment)]
    fleet.run(site.url().replace("//", "//me:hunter2@"))
    for daemon, verb in zip(daemons, ("fetched", "parsed", "stored")):
        line, = json_lines(daemon.log())
        assert list(line) == ["time", "level", "program", "pid", "message"]
        assert (line["level"], line["pid"]) == ("info", daemon.pid)
        assert line["message"].startswith(f"{verb} {site.url()}: 200 in ")


def test_an_error_keeps_to_the_format_and_a_wrong_format_is_refused():
    line, = json_lines(trawl("why", "--log-format", "json", code=2).stderr)
    assert line["level"] == "error" and "an argument is missing" in line["message"]
    assert "text or json" in trawl("status", "--log-format", "xml", code=2).stderr


def test_a_host_going_down_coming_back_and_asking_for_rest_and_a_round_get_a_line(fleet, serve):
    site = serve({"/b": in_turn(answer(status=429, headers={"Retry-After": "1"}), page())})
    site.stop()
    fetcher, _, updater = fleet.start_all()
    fleet.run(site.url("/a"))
    site.start()
    fleet.run(site.url("/b"))
    down, back, held = fetcher.log().splitlines()
    assert f"warning: {site.url('')} is down" in down and back.endswith(f"{site.url('')} is back")
    assert held.endswith("127.0.0.1 is held for 1s by its Retry-After")
    fleet.trawl("recrawl")
    eventually(lambda: "ended" in updater.log())
    assert updater.log() == "trawl-updater: round 2 has begun\ntrawl-updater: round 2 has ended\n"


def test_many_dead_hosts_do_not_flood_the_log(fleet):
    port = free_port()
    fleet.config(retries=0)
    fetcher = fleet.start_all()[0]
    fleet.run(*(f"http://127.0.1.{n}:{port}/" for n in range(1, 201)))
    fetcher.stop()
    lines = fetcher.log().splitlines()
    assert len(lines) == 21 and "left out 180 more lines about hosts" in lines[-1]
