"""A site that turns the crawler away is waited for, and one that has really changed is believed."""

import itertools
import shlex
from collections import Counter
from pathlib import Path

import pytest

from fleet import eventually, follow_advice, json_lines, trawl
from outcomes import by_target
from scenarios.shop import Shop
from sites import answer, page, redirect, tree

TOKENS = itertools.count()
WALLS = {
    "403": answer("no", 403),
    "401": answer("who?", 401),
    "404": answer("no", 404),
    "challenge": lambda _: answer(f"<title>Just a moment...</title><p>ray {next(TOKENS)}"),
    "one page": answer("<title>Closed</title><h1>Closed</h1>"),
    "untitled": answer("Sorry"),
    "foreign": lambda _: answer("<title>Laden</title><p>Einen Augenblick. Kennung "
                                f"a{next(TOKENS):011}<script>location.reload()</script>"),
    "in the body": answer("<title>Shop</title><p>Please verify you are human."),
    "redirect": lambda request: redirect(f"/maintenance?from={request.target}"),
}
FIELDS = ["--field", "price=.price"]


class Walled:
    """Serves `pages` until `left` more requests have come, and then the wall."""

    def __init__(self, pages):
        self.pages, self.wall, self.left, self.turned_away = pages, None, 0, 0

    def put_up(self, wall, after):
        self.wall, self.left = wall, after

    def __call__(self, request):
        self.left -= 1
        if self.wall and self.left < 0 and request.target != "/robots.txt":
            self.turned_away += 1
            return self.wall
        return self.pages


@pytest.fixture
def walled(serve):
    made = Walled(Shop(60, validator=None))
    made.site = serve({"*": made})
    return made


def recrawl(*args, **options):
    done = trawl("recrawl", "--dir", "crawl", *args, **options)
    records = json_lines(trawl("export", "--dir", "crawl").stdout)
    done.records = by_target([record for record in records if record["method"] == "GET"])
    done.changed = json_lines(trawl("export", "--dir", "crawl", "--changed").stdout)
    return done


def prices(records):
    return [record["fields"]["price"] for target, record in records.items() if "/p/" in target]


@pytest.mark.slow
@pytest.mark.parametrize("wall", WALLS)
def test_a_wall_in_mid_round_changes_no_row_and_ends_as_blocked(crawl, walled, wall):
    crawl(walled.site.url(), *FIELDS)
    walled.put_up(WALLS[wall], after=20)
    done = recrawl("--max-outage", "700ms", code=4)
    assert done.changed == [] and prices(done.records) == ["10"] * 60 and len(done.records) == 61
    assert 38 <= Counter(record["error"] for record in done.records.values())["blocked"] <= 42
    assert "has put up a wall" in done.stderr and "trawl accept 127.0.0.1 --dir" in done.stderr
    walled.wall, walled.pages.prices[59] = None, "11"
    follow_advice(done)
    [changed] = json_lines(trawl("export", "--dir", "crawl", "--changed").stdout)
    assert (changed["round"], changed["previous"]) == (2, {"price": "10"})


@pytest.mark.slow
@pytest.mark.parametrize("wall", ["challenge", "one page", "untitled"])
def test_a_wall_from_the_start_of_a_round_leaves_good_markdown_alone(crawl, walled, wall):
    crawl(walled.site.url(), "-o", "out/")
    before = {path: path.read_text() for path in Path("out").rglob("*.md")}
    walled.put_up(WALLS[wall], after=0)
    assert recrawl("--max-outage", "300ms", "-o", "out/", code=4).changed == []
    assert {path: path.read_text() for path in Path("out").rglob("*.md")} == before


@pytest.mark.slow
@pytest.mark.parametrize("wall", ["404", "challenge", "redirect"])
def test_a_wall_before_the_last_page_is_found_too(crawl, walled, wall):
    crawl(walled.site.url(), *FIELDS, "--host-connections", "1")
    walled.put_up(WALLS[wall], after=60)
    done = recrawl("--max-outage", "300ms", code=4)
    assert done.changed == [] and prices(done.records) == ["10"] * 60


@pytest.mark.slow
def test_a_fleet_waits_at_a_wall_says_so_and_goes_on_when_it_falls(stored, walled):
    stored.config(field="price=.price", delay="10ms")
    stored.start_all(parsers=2)
    stored.run(walled.site.url())
    walled.put_up(WALLS["404"], after=10)
    stored.trawl("recrawl")
    [down] = eventually(lambda: stored.status()["down"])
    assert down["error"] == "its pages answer 404"
    walled.wall, walled.pages.prices[40] = None, "11"
    stored.wait()
    assert Counter(record["change"] for record in stored.records()) == {
        "unchanged": 60, "changed": 1}
    assert stored.leftovers() == [] and stored.count("admitted") == 122


@pytest.mark.slow
@pytest.mark.parametrize("wall", ["404", "one page"])
def test_a_wall_on_the_products_alone_is_not_cleared_by_good_listings(crawl, serve, wall):
    walled = Walled(lambda request: answer(f"<title>{request.target}</title><h1>A</h1><b>1</b>"))
    site = serve({"*": lambda request: walled if "/p/" in request.target else answer(
        "<h1>List</h1>" + "".join(f"<a href=/p/{n}></a><a href=/c/{n}></a>" for n in range(20)))})
    crawl(site.url(), "--field", "name=h1", "--field", "price=b")
    walled.put_up(WALLS[wall], after=0)
    assert recrawl("--max-outage", "300ms", code=4).changed == []


@pytest.mark.slow
@pytest.mark.parametrize("wall, length", [("404", 3), ("404", 8), ("one page", 4)])
def test_a_wall_that_falls_before_it_is_checked_is_no_data(crawl, walled, wall, length):
    crawl(walled.site.url(), *FIELDS, "--host-connections", "1", "--delay", "10ms")
    walled.put_up(lambda _: WALLS[wall] if walled.turned_away <= length else walled.pages, 20)
    done = recrawl()
    assert done.changed == [] and prices(done.records) == ["10"] * 60


@pytest.mark.slow
@pytest.mark.parametrize("guest", [redirect("/"), answer("<title>Item</title><h1>Item</h1>")],
                         ids=["redirect", "no price"])
def test_a_login_is_renewed_at_a_wall_and_outlasts_one_that_bars_it_too(crawl, walled, guest):
    sessions = []

    def log_in(request):
        if request.method == "GET":
            return answer("<form method=post><input name=user></form>")
        sessions.append(f"s={len(sessions)}")
        return answer("<p id=out>", headers={"Set-Cookie": sessions[-1]})

    def serve(request):
        if request.target == "/door":
            return log_in
        if "/p/" in request.target and request.header("Cookie") != sessions[-1]:
            return guest
        return shop if request.target == "/" else answer(
            "<title>Item</title><h1>Item</h1><b class=price>10</b><p id=out>")

    shop, walled.pages = walled.pages, serve
    Path("c.yaml").write_text(
        f"login: {{page: '{walled.site.url('/door')}', fill: {{user: me}}, expect: '#out'}}")
    crawl(walled.site.url(), *FIELDS, "--field", "name=h1", "--file", "c.yaml")
    walled.put_up(lambda _: (sessions.append("over") if walled.turned_away == 1 else None) or serve,
                  after=20)
    assert recrawl().changed == []
    barred = []

    def bar_until_a_login_fails(request):
        if "/door" in barred:
            return serve
        barred.append(request.target)
        return WALLS["404"]

    walled.put_up(bar_until_a_login_fails, after=20)
    done = recrawl()
    assert done.changed == [] and "logging in again has failed" in done.stderr


def test_the_changes_of_a_round_that_is_given_up_are_kept(crawl, walled):
    crawl(walled.site.url(), *FIELDS)
    walled.pages.prices[0] = "11"
    walled.put_up(WALLS["403"], after=20)
    done = follow_advice(recrawl("--max-outage", "0", "--changed", "-o", "c.csv", code=4), code=4)
    walled.wall = None
    assert "starts a new round" in done.stderr and "c.round-2.csv" in follow_advice(done).stderr
    assert "/p/0," in Path("c.round-2.csv").read_text()


def test_jobs_at_a_wall_can_be_cancelled_or_accepted(fleet, walled):
    fleet.start_all()
    fleet.run(walled.site.url())
    walled.put_up(WALLS["404"], after=0)
    for command, change in ((["cancel", "--all"], "unchanged"), (["accept", "127.0.0.1"], "gone")):
        fleet.trawl("recrawl")
        eventually(lambda: fleet.status()["down"])
        fleet.trawl(*command)
        fleet.wait()
        assert {record["change"] for record in fleet.records()} == {change}
        assert fleet.leftovers() == []


def test_a_state_that_only_looks_like_a_wall_can_be_accepted(crawl, walled):
    crawl(walled.site.url(), *FIELDS)
    walled.put_up(redirect("http://127.0.0.1:1/", 301), after=0)
    done = recrawl("--max-outage", "0", "--exclude", ":1/", code=4)
    advice = done.stderr.splitlines()[-2].partition(": trawl ")[2]
    assert "Queued 61 blocked jobs" in trawl(*shlex.split(advice)).stdout
    done = recrawl()
    assert {(record["round"], record["status"]) for record in done.changed} == {(2, 301)}
    assert len(done.changed) == 61


@pytest.mark.slow
@pytest.mark.parametrize("dropped", [range(20), range(20, 40), range(40, 60), range(0, 60, 3)])
def test_a_third_of_the_products_can_really_go(crawl, walled, dropped):
    crawl(walled.site.url(), *FIELDS)
    for n in dropped:
        del walled.pages.prices[n]
    done = recrawl()
    assert {(record["url"], record["change"]) for record in done.changed} == {
        (walled.site.url(f"/p/{n}"), "gone") for n in dropped}
    assert len(walled.site.got()) <= 2 * 61 + len(dropped) + 10


@pytest.mark.slow
@pytest.mark.parametrize("wall", ["404", "403", "challenge", "one page", "redirect"])
@pytest.mark.parametrize("kept", [FIELDS, ["--keep", "markdown"]], ids=["fields", "markdown"])
def test_a_stray_answer_is_asked_for_again_and_is_no_change(crawl, walled, wall, kept):
    shop = walled.pages
    walled.pages = lambda request: shop if "/p/" not in request.target else answer(
        f"<title>{request.target}</title><p>A lamp for <b class=price>10</b>")
    crawl(walled.site.url(), *kept)
    strays = {"/p/7", "/p/30", "/p/31", "/p/59"}
    walled.put_up(lambda request: (strays.remove(request.target) or WALLS[wall])
                  if request.target in strays else walled.pages, after=0)
    done = recrawl()
    assert not strays and done.changed == [] and len(done.records) == 61
    assert {(record["status"], record["error"]) for record in done.records.values()} == {
        (200, None)}


def test_new_titles_for_all_pages_cost_few_second_requests(crawl, serve):
    names = ["Old"]
    site = serve({"/": page("Home", *(f"/p/{n}" for n in range(200))),
                  "*": lambda request: page(f"{names[-1]} {request.target}")})
    crawl(site.url())
    names.append("New")
    before = len(site.got())
    assert len(recrawl().changed) == 200 and len(site.got()) - before <= 201 + 10


@pytest.mark.slow
def test_every_price_can_change_and_the_whole_site_can_move(crawl, walled, serve):
    crawl(walled.site.url(), *FIELDS)
    walled.pages.prices = dict.fromkeys(range(60), "9")
    assert len(recrawl().changed) == 60 and len(walled.site.got()) == 2 * 61
    home = serve({"*": walled.pages})
    walled.put_up(lambda request: redirect(home.url(request.target), 301), after=0)
    trawl("recrawl", "--dir", "crawl")
    changed = json_lines(trawl("export", "--dir", "crawl", "--changed").stdout)
    assert Counter((record["status"], record["change"]) for record in changed) == {
        (301, "changed"): 61, (200, "new"): 61}


@pytest.mark.slow
@pytest.mark.parametrize("wall, error", [("403", "http_status"), ("challenge", "blocked")])
def test_one_page_that_turns_the_crawler_away_keeps_its_content(crawl, walled, wall, error):
    crawl(walled.site.url(), *FIELDS)
    walled.site.pages["/p/7"] = WALLS[wall]
    done = recrawl(code=4 if error == "blocked" else 0)
    assert done.changed == [] and prices(done.records) == ["10"] * 60
    assert done.records["/p/7"]["error"] == error
    del walled.site.pages["/p/7"]
    done = recrawl()
    assert done.changed == [] and done.records["/p/7"]["error"] is None


@pytest.mark.slow
@pytest.mark.parametrize("kept", [FIELDS, ["--keep", "markdown"]], ids=["fields", "markdown"])
def test_error_messages_that_come_as_200_keep_the_content_and_a_real_notice_does_not(
        crawl, serve, kept):
    menu = "<title>Shop</title><nav>" + "".join(f"<a href=/p/{n}>{n}</a>" for n in range(9))
    site = serve({"/robots.txt": None, "*": lambda request: answer(
        f"{menu}</nav><p>Lamp {request.target} {'of brass ' * 20}<b class=price>10</b>")})
    crawl(site.url("/p/0"), *kept)
    site.pages.update({"/p/2": answer(f"{menu}</nav><h1>Something went wrong</h1>"),
                       "/p/4": answer("<h1>Error establishing a database connection</h1>"),
                       "/p/6": answer(""), "/p/8": answer(f"{menu}</nav><p>Discontinued")})
    done = recrawl(code=4)
    assert [record["url"] for record in done.changed] == [site.url("/p/8")]
    for record in (done.records[f"/p/{n}"] for n in (2, 4, 6)):
        assert record["error"] == "blocked"
        assert "10" in str(record.get("fields") or record["markdown"])
    trawl("accept", "127.0.0.1", "--dir", "crawl")
    assert len(recrawl().changed) == 4


@pytest.mark.slow
@pytest.mark.parametrize("wall, seeds", [("challenge", 1), ("challenge", 40), ("403", 40),
                                         ("foreign", 40), ("in the body", 1)])
def test_a_first_crawl_that_meets_only_a_wall_is_blocked(crawl, walled, wall, seeds):
    walled.put_up(WALLS[wall], after=0)
    done = crawl(*(walled.site.url(f"/p/{n}") for n in range(seeds)), "--delay", "20ms", code=4)
    assert [record["error"] for record in done.records] == ["blocked"] * seeds
    assert walled.turned_away <= 20
    walled.wall = None
    follow_advice(done)
    assert trawl("export", "--dir", "crawl", "--status", "200").stdout.count("\n") == seeds


def test_small_pages_that_only_mention_such_things_are_no_wall(crawl, serve):
    site = serve({"/": page("Home", *(f"/{word}{n}" for word in "ab" for n in range(20))),
                  "*": lambda request: answer("<p>Unavailable" if "a" in request.target
                                              else f"<p>Human number {request.target}")})
    done = crawl(site.url())
    assert [record["error"] for record in done.records] == [None] * 41 and len(site.got()) < 50


@pytest.mark.parametrize("with_good_page", [False, True])
def test_many_dead_links_in_a_first_crawl_are_no_wall(crawl, serve, with_good_page):
    site = serve({"/": page("Home")})
    done = crawl(*[site.url()] * with_good_page, *(site.url(f"/p/{n}") for n in range(100)))
    assert Counter((record["status"], record["error"]) for record in done.records) == Counter(
        {(404, None): 100, (200, None): with_good_page})
    assert len(site.got()) <= 110


def test_a_site_that_turns_into_404s_in_a_first_crawl_is_incomplete(crawl, walled):
    walled.put_up(WALLS["404"], after=20)
    done = crawl(walled.site.url(), "--max-outage", "300ms", code=4)
    assert {record["error"] for record in done.records if record["status"] != 200} == {"blocked"}
    walled.wall = None
    follow_advice(done)
    assert trawl("export", "--dir", "crawl", "--status", "200").stdout.count("\n") == 61


@pytest.mark.slow
@pytest.mark.parametrize("wall", ["challenge", "foreign"])
def test_a_wall_in_a_first_crawl_is_waited_for_and_a_private_section_is_not(crawl, serve, wall):
    home, pages = page("Home", *(f"/private/{n}" for n in range(12)), "/p/0"), tree(50)
    walled = Walled(lambda request: home if request.target == "/" else pages)
    site = serve({"*": lambda request: WALLS["403"] if "private" in request.target else walled})
    walled.put_up(lambda _: WALLS[wall] if walled.turned_away < 12 else walled.pages, 20)
    done = crawl(site.url(), "--host-connections", "1", "--delay", "20ms")
    assert Counter(record["status"] for record in done.records) == {200: 51, 403: 12}
    assert not {"Just a moment...", "Laden"} & {record["title"] for record in done.records}
