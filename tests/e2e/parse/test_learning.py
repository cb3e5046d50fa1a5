"""A crawl learns which links yield nothing new, puts those off, and gets every real page."""

import contextlib
import datetime
import itertools
import random
import re
import secrets
import sqlite3
from pathlib import Path

import pytest

from fleet import PATIENCE, eventually, json_lines, trawl
from scenarios import traps
from scenarios.random_site import RandomSite
from scenarios.traps import article, html, link, words
from sites import answer, page, tree

FIRST_DAY, VISITORS = datetime.date(2020, 1, 1), itertools.count(1000)


def fetched(made, site):
    return {made.name_of(target) for target in site.targets()} & made.real


def deferred():
    return json_lines(trawl("export", "--dir", "crawl", "--deferred").stdout)


@pytest.mark.slow
@pytest.mark.parametrize("kind", traps.SITES)
def test_a_site_with_traps_ends_whole(crawl, serve, kind):
    """How few requests it takes depends on timing, and is for the benchmark to say."""
    made = kind(150)
    site = serve({"*": made})
    done = crawl(site.url(made.seed), "--max-pages", 1500)
    assert fetched(made, site) == made.real and len(site.got()) < 1500
    assert "The crawl is complete." in done.stderr and "links put off" in done.stderr.replace(
        "link put", "links put")


@pytest.mark.slow
@pytest.mark.parametrize("seed", [18, 21, 26, 51, 291, 324, 337, 654])
def test_no_layout_of_lists_articles_and_forms_loses_an_article(crawl, serve, seed):
    made = RandomSite(seed)
    site = serve({"*": made})
    crawl(site.url(made.seed))
    assert fetched(made, site) == made.real


class Sorted(traps.Generated):
    """Each article has a link that sorts it. From `differs_from` on, that has text of its own."""

    differs_from = 1000

    def serve(self, path, query):
        if path == "/":
            return html("Home", self.index())
        differs = query and int(path[3:]) >= self.differs_from
        return article((path, "more") if differs else path, link("?sort=new", "Sort"))


def test_what_was_learned_is_named_explained_kept_and_can_be_overruled(crawl, serve):
    site = serve({"*": Sorted(100)})
    done = crawl(site.url())
    links, asked = deferred(), len(site.got())
    assert f"127.0.0.1: `sort` makes no difference on /p/*: {len(links)} links put" in done.stderr
    assert len(links) == 201 - asked >= 20 and {each["reason"] for each in links} == {"trap"}
    why = " ".join(trawl("why", links[0]["url"], "--dir", "crawl").stdout.split())
    assert re.search(r"evidence: \d+ pages in a row had no new .* /p/\d+\?sort=new", why)
    trawl("recrawl", "--dir", "crawl")
    assert asked < len(site.got()) - asked <= asked + 10
    crawl(links[-1]["url"])
    assert links[-1]["url"] not in [each["url"] for each in deferred()]
    assert len(crawl("--learn-traps", "off").records) == 201 and deferred() == []


@pytest.mark.slow
def test_a_wrong_guess_is_mended_by_a_sample(stored, serve):
    made = Sorted(200)
    made.differs_from = 60
    site = serve({"*": made})
    stored.config(delay="2ms", host_connections=1)
    stored.start_all(parsers=2)
    stored.run(site.url())
    assert {f"/p/{n}?sort=new" for n in range(60, 200)} <= set(site.targets())
    assert stored.status()["tallies"]["skipped"]["trap"] > 0
    assert len(set(site.targets())) == len(site.got()) == stored.count("admitted")
    assert stored.leftovers() == []


@pytest.mark.slow
@pytest.mark.parametrize("is_priced", [lambda n: n >= 100, lambda n: n % 5 == 4],
                         ids=["the last third", "one in five"])
def test_sizes_that_change_the_price_of_only_some_products_are_all_fetched(crawl, serve, is_priced):
    class Sized(traps.Generated):
        def serve(self, path, query):
            if path == "/":
                return html("Home", self.index())
            size = int(query.get("size", 0))
            return article(path, f"<p>Size {size}<p>${20 + size * is_priced(int(path[3:]))}.00<p>" +
                           "".join(link(f"?size={n}", "Other") for n in (1, 2, 3)))

    site = serve({"*": Sized(150)})
    crawl(site.url())
    assert {f"/p/{n}?size={size}" for n in filter(is_priced, range(150))
            for size in (1, 2, 3)} <= set(site.targets())


@pytest.mark.slow
@pytest.mark.parametrize("is_in_row", [False, True])
@pytest.mark.parametrize("layout", [traps.FormsInPaths, traps.FormsBehindALogin])
def test_tabs_in_the_path_are_fetched_however_little_they_have(crawl, serve, layout, is_in_row):
    class Tabs(layout):
        OWN = ["reviews", "specs", "edit"]
        ROW = OWN * is_in_row + ["details"]

        def form(self, number, view):
            if view == "specs":
                return html(words(number, 2), f"<p>Weight: {number * 7} g")
            is_filled = view == "reviews" and number == 101
            return article(view) if is_filled else html(f"{view}: {words(number, 2)}", "None yet.")

    made = Tabs(150)
    site = serve({"*": made})
    said = crawl(site.url(), "--host-connections", 1, "--delay", "1ms").stderr
    assert {made.path_of(101, "reviews"), *(made.path_of(n, "specs") for n in range(150))} <= set(
        site.targets())
    assert "/edit have nothing new" in said


@pytest.mark.slow
def test_a_tab_whose_empty_pages_are_all_alike_is_fetched_and_a_copy_of_its_thing_is_not(crawl,
                                                                                         serve):
    class Tabs(traps.Generated):
        def serve(self, path, query):
            thing, _, tab = path[3:].partition("/")
            if tab == "reviews":
                return article(path) if thing == "101" else html("Reviews", "None yet.")
            return html("Home", self.index()) if path == "/" else article(thing, "".join(
                link(f"/p/{thing}/{each}", each) for each in ("reviews", "drucken")))

    site = serve({"*": Tabs(150)})
    said = crawl(site.url(), "--host-connections", 1, "--delay", "1ms").stderr
    assert "/p/101/reviews" in site.targets()
    assert "/drucken have nothing new" in said and "/reviews" not in said


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["/{view}/{n}", "/?do={view}&id={n}"])
def test_an_article_is_the_original_though_its_row_has_a_copy_to_print_first(crawl, serve, layout):
    urls = {layout.format(view=view, n=n): (n, view) for n in range(100, 220)
            for view in ("print", "more")}
    site = serve({"/": html("All", "".join(link(url, view) for url, (_, view) in urls.items())),
                  **{url: article(n) for url, (n, _) in urls.items()}})
    done = crawl(site.url(), "--host-connections", 1, "--delay", "2ms")
    originals = [row for row in done.records if "more" in row["url"] and not row["duplicate_of"]]
    assert len(originals) >= 115  # Only further rows show that a link is a view.
    assert sum("more" in target for target in site.targets()) == 120


def test_what_the_site_has_shown_is_still_known_to_the_next_rounds_parser(crawl, serve):
    site = serve({"*": traps.Tags(100)})
    crawl(site.url())
    before = len(site.got())
    trawl("recrawl", "--dir", "crawl")
    assert len(site.got()) - before < before + 60


def test_a_fleet_shares_what_it_learns_and_a_host_can_be_exempt(fleet, serve):
    site = serve({"*": Sorted(100)}, ["127.0.0.1", "127.0.0.2"])
    fleet.config("learn-traps=off", "--host", "127.0.0.2")
    fleet.start_all(fetchers=2, parsers=3)
    fleet.run(*(site.url("/", host) for host in site.hosts))
    assert len(site.got(host="127.0.0.1")) < 170 and len(site.got(host="127.0.0.2")) == 201
    assert fleet.status()["complete"] and fleet.count("admitted") == len(site.got())


def test_seeds_and_a_sitemaps_urls_are_never_put_off(crawl, serve):
    made = Sorted(80)
    listed = [f"/p/{n}?sort=new" for n in range(40, 80)] + [f"/q?id={n}" for n in range(30)]
    site = serve({"*": made, **{target: page("Same") for target in listed[40:]}})
    site.pages["/sitemap.xml"] = answer("<urlset>" + "".join(
        f"<url><loc>{site.url(target)}</loc></url>" for target in listed), type="text/xml")
    crawl(site.url(), site.url("/p/39?sort=new"), "--max-query-variants", 5)
    assert {site.url(target) for target in listed} & {each["url"] for each in deferred()}
    crawl(site.url("/sitemap.xml"))
    assert {*listed, "/p/39?sort=new"} - set(site.targets()) == set()


def test_pages_that_only_look_like_traps_are_fetched(crawl, serve):
    real = [f"/agenda?sessionId={n}" for n in range(20)] + [
        "/cars/all/all/all/all", "/wiki/File:Lamp.jpg"] + [
        f"/s{a}/p{b}" for a in range(30) for b in range(2)] + [f"/item?id={n}" for n in range(60)]

    def thin(request):
        more = [f"{request.target}/p{b}" for b in range(2)]
        return page("Item" if "item" in request.target else request.target,
                    *(more if re.fullmatch(r"/s\d+", request.target) else []))

    home = page("", *(target for target in real if target[:2] != "/s"), "/a?sessionid=a3f9c21b",
                *(f"/s{a}" for a in range(30)))
    site = serve({"*": thin, "/": home})
    plain = serve({"*": tree(300)})
    crawl(site.url(), plain.url("/p/0"))
    assert {*real, "/a"} - set(site.targets()) == set()
    assert len(plain.got()) == 300 and deferred() == []


def test_a_series_goes_on_past_max_series_and_over_a_gap_while_it_yields(crawl, serve):
    def post(request):
        number = int(request.target[6:])
        text = "Withdrawn" if 20 < number < 30 else words(number, 8)
        return html("Post", text + link(f"/post/{min(number + 1, 299)}", "Next"))

    site = serve({"/robots.txt": None, "*": post})
    assert len(crawl(site.url("/post/0"), "--max-series", 12).records) == 300


def few_words(seed):
    return " ".join(random.Random(seed).choices(words("vocabulary", 30).split(), k=10))


def with_one_token_a_page(request):
    number, token = int(re.search(r"\d+", request.target)[0]), secrets.token_hex(8)
    return html(f"Page {number}", f"<p>{few_words(number)}<p>Visitor {next(VISITORS)}<p>" + "".join(
        link(f"/p/{n}?t={token}", "More") for n in (0, number // 2, 2 * number + 1, 2 * number + 2)
        if n < 200))


def with_sizes(request):
    if request.target == "/p/0":
        return html("All", "".join(link(f"/p/{n}", "See") for n in range(1, 51)))
    number, size = (*map(int, re.findall(r"\d+", request.target)), 0)[:2]
    return html(words(number, 2), f"<p>Size {size}: ${10 + (number + size) % 7}</p>" + "".join(
        link(f"?size={n}", n) for n in (1, 2, 3)))


def with_readings(request):
    day = datetime.date.fromisoformat(request.target[-10:]) if "=" in request.target else FIRST_DAY
    chance, after = random.Random(str(day)), min(day, FIRST_DAY + datetime.timedelta(198))
    return html("Weather", "".join(f"<p>{name} {chance.randrange(25)}" for name in ("High", "Rain"))
                + f"<p>Wind {chance.randrange(25)}<p>"
                + link(f"/day?date={after + datetime.timedelta(1)}", "Next"))


@pytest.mark.slow
@pytest.mark.parametrize("pages", [with_one_token_a_page, with_sizes, with_readings])
def test_real_pages_with_little_of_their_own_are_all_fetched(crawl, serve, pages):
    site = serve({"/robots.txt": None, "*": pages})
    crawl(site.url("/p/0"), "--max-pages", 1000)
    assert len({target.partition("?t=")[0] for target in site.targets()}) >= 200
    assert len(site.got()) < 1000


def test_a_calendar_that_counts_its_months_ends_too(crawl, serve):
    def month(request):
        offset = int(request.target.partition("=")[2])
        date = FIRST_DAY + datetime.timedelta(offset * 30.44)
        return html("Events", f"<p>There are no events in {date:%B %Y} so far.</p>" + "".join(
            link(f"?offset={offset + step}", "Go") for step in (-1, 1)))

    site = serve({"/robots.txt": None, "*": month})
    assert "run into empty dates" in crawl(site.url("/cal?offset=0")).stderr


@pytest.mark.slow
@pytest.mark.parametrize("is_everywhere", [False, True])
def test_noindex_is_evidence_only_where_other_pages_lack_it(crawl, serve, is_everywhere):
    noindex = "<meta name=robots content=noindex>"

    def wiki(request):
        name = request.target.removeprefix("/wiki/")
        if "?" in name:
            return html("Editing", words(name, 40), noindex)
        return html(name, words(name, 40) + link(f"/w?title={name}&do=edit", "Edit") + "".join(
            link(f"/wiki/{words(n, 1)}", n) for n in range(40)), noindex * is_everywhere)

    site = serve({"/robots.txt": None, "*": wiki})
    done = crawl(site.url("/wiki/" + words(0, 1)), "--delay", "5ms", "-o", "out/")
    assert len(done.records) == 80 if is_everywhere else len(done.records) < 70
    assert len(list(Path("out").rglob("*.md"))) == (80 if is_everywhere else 40)


def test_links_that_are_put_off_leave_their_place_under_max_pages_to_others(crawl, serve):
    made = Sorted(60)
    site = serve({"*": made, **{f"/z/{words(n, 1)}": article(n) for n in range(30)}})
    site.pages["/p/59"] = article("last", "".join(link(f"/z/{words(n, 1)}", n) for n in range(30)))
    done = crawl(site.url(), "--max-pages", 140, "--host-connections", 1, "--delay", "3ms")
    assert sum("/z/" in record["url"] for record in done.records) == 30


@pytest.mark.slow
def test_a_link_whose_offer_never_reached_redis_is_offered_with_the_next(crawl, serve):
    """An updater marks links as offered before Redis has them, and may be cut off in between."""
    def leave_link(request):
        with contextlib.closing(sqlite3.connect("crawl/pages.db", timeout=PATIENCE)) as store:
            eventually(lambda: store.execute("SELECT 1 FROM trawl_links WHERE depth").fetchall())
            with store:
                store.execute("INSERT INTO trawl_links (crawl, url, row_key, reason, depth, parent)"
                              " SELECT crawl, ?, 0, 'offered', 1, parent FROM trawl_links"
                              " WHERE depth = 1 LIMIT 1", [site.url("/left")])
        return page("More", *(f"/x?view=job&id={n}" for n in range(300)))

    offers = {f"/x?view=job&id={n}": article(n) for n in range(100, 300)}
    site = serve({"/": page("Jobs", "/more"), "/more": leave_link, "/left": article("left"),
                  "*": html("Jobs", "<p>Not here.</p>"), **offers})
    crawl(site.url(), "--host-connections", 1, "--delay", "2ms")
    assert "/left" in site.targets()


def test_a_link_that_is_already_put_off_has_no_further_page_studied(fleet, serve):
    site = serve({"/": page("Home", "/about", "/p/1"), "*": page("Page", "/p/2")})
    fleet.config(delay=0, host_connections=1, max_depth=1)
    fleet.start_all()
    assert len(fleet.run(site.url())) == 3
    assert fleet.redis.keys("trawl:_marks:*") == []
