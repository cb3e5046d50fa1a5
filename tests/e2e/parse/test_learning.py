"""A crawl learns which links yield nothing new, puts those off, and gets every real page."""

import contextlib
import datetime
import hashlib
import itertools
import random
import re
import secrets
import sqlite3
from pathlib import Path
from urllib.parse import parse_qsl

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


def digest(number):
    return hashlib.sha1(str(number).encode()).hexdigest()


@pytest.mark.slow
@pytest.mark.parametrize("has_own_figures", [False, True])
def test_the_same_files_below_each_commit_are_put_off_unless_they_differ(crawl, serve,
                                                                         has_own_figures):
    names = [words(("file", n), 1) for n in range(25)]
    files = {f"/tree/{digest(n)}/{name}": html(name, f"<p>{words(name, 30)}<p>{words(n, 20)}" +
                                               f"<p>Lines: {n * 25 + at + 100}" * has_own_figures)
             for n in range(30) for at, name in enumerate(names)}
    commits = {f"/tree/{digest(n)}/": html("Commit", f"<p>{words(n, 20)}<p>" + "".join(
        link(name, name) for name in names)) for n in range(30)}
    site = serve({"/": page("Log", *commits), **commits, **files})
    said = crawl(site.url(), "--host-connections", 1, "--delay", "1ms").stderr
    got = set(files) & set(site.targets())
    assert {target.rpartition("/")[2] for target in got} == set(names)
    assert got == set(files) if has_own_figures else "like /tree/*/* have nothing new" in said


@pytest.mark.parametrize("layout", ["/shop/{1}?id={0}", "/item/{}/{}", "/shop/{1}?id={2}"])
@pytest.mark.parametrize("own", [lambda n: words(n, 3), lambda n: f"Size {n + 1000}"],
                         ids=["a name", "a figure"])
def test_listed_things_that_share_their_title_and_longest_line_are_fetched(crawl, serve, layout,
                                                                           own):
    things = {layout.format(digest(n), ["new", "used"][n % 2], n):
              html("Shop", f"<p>{own(n)}<p>{words('terms', 30)}") for n in range(100)}
    site = serve({"/": page("All", *things), **things})
    crawl(site.url(), "--host-connections", 1, "--delay", "1ms")
    assert set(things) <= set(site.targets())


@pytest.mark.slow
def test_a_sessions_token_is_told_from_an_id_beside_it(crawl, serve):
    def shop(request):
        token, own = secrets.token_hex(8), dict(parse_qsl(request.target[3:])).get("id")
        return article(own, f"<p>Visitor {next(VISITORS)}<p>" + "".join(
            link(f"/x?id={digest(n)}&t={token}", words(n, 2)) for n in range(30)))

    site = serve({"/robots.txt": None, "*": shop})
    done = crawl(site.url(), "--max-pages", 1000)
    assert {f"/x?id={digest(n)}" for n in range(30)} <= {t[:46] for t in site.targets()}
    assert len(site.got()) < 1000 and "The crawl is complete." in done.stderr


@pytest.mark.slow
def test_a_list_whose_length_can_be_doubled_for_good_ends(crawl, serve):
    """Every link carries the length along, and the commits' digests are their pages' names."""
    def browser(request):
        path, _, query = request.target.partition("?")
        length, (view, _, name) = int(query[2:] or 8), path[1:].partition("/")
        at = next((n for n in range(40) if digest(n) == name), 0)
        menu = "".join(link(f"/{each}{'?' * bool(query)}{query}", each.partition("/")[0]) for each
                       in ("tags", "help", "about", "people", f"log/{name or digest(0)}"))
        if view != "log":
            return article(path, menu)
        return html("Log", menu + "".join(
            "<li>" + link(f"/rev/{digest(n)}{'?' * bool(query)}{query}", words(n, 2))
            for n in range(at, min(at + length, 40))) +
            link(f"?n={length * 2}", "More") + link(f"?n={max(length // 2, 1)}", "Less"))

    site = serve({"/robots.txt": None, "*": browser})
    done = crawl(site.url(), "--max-pages", 2500)
    assert not re.search(r"like /\w+/[^*]", done.stderr), "each digest has a kind of its own"
    assert {f"/rev/{digest(n)}" for n in range(40)} <= {t.partition("?")[0] for t in site.targets()}
    assert len(site.got()) < 2500 and "The crawl is complete." in done.stderr


@pytest.mark.slow
def test_cursors_that_lead_on_past_the_last_row_end(crawl, serve):
    cursors = {f"/feed?after={digest(n)}": n for n in range(1000)}

    def feed(request):
        number = cursors[request.target]
        return html("Feed", f"<p>{words(number, 20) if number < 100 else 'That is all.'}<p>" +
                    link(f"?after={digest(number + 1)}", "Older"))

    site = serve({"/robots.txt": None, "*": feed})
    done = crawl(site.url(next(iter(cursors))))
    assert 100 < len(site.got()) < 200 and "has run into empty pages" in done.stderr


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


@pytest.mark.slow
def test_a_parameter_that_chooses_new_pages_is_not_said_to_make_no_difference(crawl, serve):
    """Each article links to others under its own name, so that each has many URLs."""
    def thing(request):
        query = dict(parse_qsl(request.target.partition("?")[2]))
        return article(query["id"], "".join(
            link(f"/x?from={query['from']}&id={words(n, 1)}", "See") for n in range(40)))

    site = serve({"/robots.txt": None, "*": thing, "/": page("Home", *(
        f"/x?from={words(-n, 1)}&id={words(0, 1)}" for n in range(1, 3)))})
    said = crawl(site.url(), "--host-connections", 1, "--delay", "2ms").stderr
    assert "some links with `id` lead to nothing new on /x" in said
    assert "`id` makes no difference" not in said


class Sessions(traps.Generated):
    """Every link has a new token, and the newest articles come first in the listing."""

    def serve(self, path, query):
        token, number = secrets.token_hex(8), int(query.get("page", 0))
        home = link(f"/?t={token}", "Home")
        if path != "/":
            return article(path, home)
        return html("News", home + "".join(
            link(f"/p/{n}?t={token}", words(n, 2))
            for n in range(self.count)[::-1][number * 20:number * 20 + 20]) + "".join(
            link(f"/?page={n}&t={token}", n) for n in range(1, self.count // 20)))


def test_a_token_stays_idle_in_a_round_in_which_its_pages_have_changed(crawl, serve):
    made = Sessions(100)
    site = serve({"*": lambda request: made if len(site.requests) < 3000 else None})
    crawl(site.url())
    made.count, before = 120, len(site.got())
    trawl("recrawl", "--dir", "crawl")
    assert {f"/p/{n}" for n in range(120)} <= {t.partition("?")[0] for t in site.targets()}
    assert len(site.got()) - before < before + 400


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


def test_a_listed_thing_is_fetched_though_another_view_of_it_came_first(crawl, serve):
    ids = [hashlib.sha1(bytes([n])).hexdigest() for n in range(60)]

    def listing(path, some, *others):
        return page("List", *(f"{path}?id={each}" for each in some), *others)

    def thing(request):
        own = request.target.partition("=")[2]
        return answer(f"<title>Thing</title><p>{traps.words(own, 30)}<a href=/thing?id={own}>x</a>")

    site = serve({"/": listing("/blame/file", ids, "/first"), "*": thing,
                  "/first": listing("/thing", ids[:5], "/second"),
                  "/second": listing("/thing", ids[5:])})
    crawl(site.url(), "--host-connections", "1", "--delay", "5ms")
    assert {f"/thing?id={each}" for each in ids} <= set(site.targets())


@pytest.mark.slow
@pytest.mark.parametrize("ids", [range(100, 112), [hashlib.sha1(bytes([n])).hexdigest()
                                                   for n in range(12)]], ids=["numbers", "tokens"])
def test_an_id_that_makes_no_difference_to_forms_still_does_to_articles(crawl, serve, ids):
    forms = [f"/{form}?id={words(n, 1)}" for n in range(50)
             for form in ("share", "report", "mail", "cite", "watch", "rate")]
    articles = [f"/show?id={each}" for each in ids]

    def other(request):
        path = request.target.partition("?")[0]
        return article(request.target) if path == "/show" else html(path, "<p>Please log in.</p>")

    site = serve({"/": page("Home", *forms, "/last"), "/last": page("Last", "/list"),
                  "/list": page("List", *articles), "*": other})
    crawl(site.url(), "--host-connections", "1", "--delay", "10ms")
    assert set(articles) <= set(site.targets())


@pytest.mark.slow
@pytest.mark.parametrize("has_tokens", [False, True])
@pytest.mark.parametrize("is_expired", [lambda n: n < 10, lambda n: n < 60 or n % 3 == 0],
                         ids=["few", "many"])
def test_offers_that_have_expired_take_no_others_with_them(crawl, serve, has_tokens, is_expired):
    ids = [hashlib.sha1(bytes([n])).hexdigest() if has_tokens else n for n in range(200)]
    rows = [f"/x?view={view}&id={each}" for each in ids for view in ("job", "save", "apply")]
    offers = {f"/x?view=job&id={each}": article(n) for n, each in enumerate(ids)
              if not is_expired(n)}
    site = serve({"/": page("Jobs", *rows), "*": html("Jobs", "<p>Not here.</p>"), **offers})
    crawl(site.url())
    assert set(offers) <= set(site.targets())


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
