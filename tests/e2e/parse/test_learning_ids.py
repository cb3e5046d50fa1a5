"""A crawl tells the ids of things from tokens and parameters that make no difference."""

import hashlib
import itertools
import re
import secrets
from urllib.parse import parse_qsl

import pytest

from fleet import trawl
from scenarios import traps
from scenarios.traps import article, html, link, words
from sites import answer, page

VISITORS = itertools.count(1000)


def digest(number):
    return hashlib.sha1(str(number).encode()).hexdigest()


def code_browser(has_own_figures):
    """Returns the names of the files, and the pages: a log, each commit, and each of its files."""
    names = [words(("file", n), 1) for n in range(25)]
    files = {f"/tree/{digest(n)}/{name}": html(name, f"<p>{words(name, 30)}<p>{words(n, 20)}" +
                                               f"<p>Lines: {n * 25 + at + 100}" * has_own_figures)
             for n in range(30) for at, name in enumerate(names)}
    commits = {f"/tree/{digest(n)}/": html("Commit", f"<p>{words(n, 20)}<p>" + "".join(
        link(name, name) for name in names)) for n in range(30)}
    return names, {"/": page("Log", *commits), **commits, **files}


@pytest.mark.slow
@pytest.mark.parametrize("has_own_figures", [False, True])
def test_the_same_files_below_each_commit_are_put_off_unless_they_differ(crawl, serve,
                                                                         has_own_figures):
    names, pages = code_browser(has_own_figures)
    site = serve(pages)
    said = crawl(site.url(), "--host-connections", 1, "--delay", "1ms").stderr
    assert set(names) <= {target.rpartition("/")[2] for target in site.targets()}
    assert (set(pages) <= set(site.targets()) if has_own_figures
            else "like /tree/*/* have nothing new" in said)


@pytest.mark.parametrize("layout", ["/shop/{1}?id={0}", "/item/{}/{}", "/shop/{1}?id={2}"])
@pytest.mark.parametrize("own", [
    lambda n: words(n, 3), lambda n: f"Size {n + 1000}",
    lambda n: "<p>".join(words((bit, n >> bit & 1), 1) for bit in range(7))],
    ids=["a name", "a figure", "a combination"])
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


def test_a_listed_thing_is_fetched_though_another_view_of_it_came_first(crawl, serve):
    ids = [digest(n) for n in range(60)]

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
@pytest.mark.parametrize("ids", [range(100, 112), [digest(n) for n in range(12)]],
                         ids=["numbers", "tokens"])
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
    ids = [digest(n) if has_tokens else n for n in range(200)]
    rows = [f"/x?view={view}&id={each}" for each in ids for view in ("job", "save", "apply")]
    offers = {f"/x?view=job&id={each}": article(n) for n, each in enumerate(ids)
              if not is_expired(n)}
    site = serve({"/": page("Jobs", *rows), "*": html("Jobs", "<p>Not here.</p>"), **offers})
    crawl(site.url())
    assert set(offers) <= set(site.targets())


@pytest.mark.slow
def test_a_feed_whose_cursors_are_new_at_each_visit_is_read_to_its_end(crawl, serve):
    cursors = {"/feed": 0}

    def link_to(first, label):
        target = f"/feed?cursor={secrets.token_hex(12)}"
        cursors[target] = first
        return link(target, label)

    def feed(request):
        first = cursors[request.target]
        rows = "".join(link(f"/p/{n}", words(n, 3)) for n in range(first, min(first + 5, 200)))
        return html("Feed", rows + link_to(first + 5, "Older") +
                    link_to(max(first - 5, 0), "Newer"))

    posts = {f"/p/{n}": article(n) for n in range(200)}
    site = serve({"/robots.txt": None, "*": feed, **posts})
    done = crawl(site.url("/feed"), "--max-pages", 2000)
    assert set(posts) <= set(site.targets()) and "The crawl is complete." in done.stderr


@pytest.mark.slow
def test_translations_of_a_few_things_with_ids_in_the_query_are_all_fetched(crawl, serve):
    def target_of(number, language):
        return f"/doc?id={digest(number)}&lang={language}&per_page=20"

    def document(number, language):
        is_translated = language != "es" and number % 5 == 4 and number > 30
        return article((number, language if is_translated else "en"), "".join(
            link(target_of(number, each), each) for each in ("en", "de", "fr", "es")))

    pages = {target_of(n, language): document(n, language)
             for n in range(120) for language in ("en", "de", "fr", "es")}
    site = serve({"/": page("All", *(target_of(n, "en") for n in range(120))), **pages})
    said = crawl(site.url(), "--host-connections", 1, "--delay", "1ms").stderr
    assert {target_of(n, language) for n in range(34, 120, 5)
            for language in ("de", "fr")} <= set(site.targets())
    assert "`lang` makes no difference" not in said


@pytest.mark.slow
def test_many_tabs_below_each_token_are_fetched_however_few_are_filled(crawl, serve):
    names = [words(("tab", n), 1) for n in range(20)]
    firms = {f"/firm/{digest(n)}/": html(words(n, 2), "".join(link(name, name) for name in names))
             for n in range(30)}
    tabs = {firm + name: html(words(n, 2), "Nothing here yet.")
            for n, firm in enumerate(firms) for name in names}
    filled = f"/firm/{digest(21)}/{names[7]}"
    site = serve({"/": page("All", *firms), **firms, **tabs, filled: article("filled")})
    crawl(site.url(), "--host-connections", 1, "--delay", "1ms")
    assert filled in site.targets()


@pytest.mark.slow
def test_a_fleet_keeps_old_versions_put_off_in_the_next_round(stored, serve):
    names, pages = code_browser(False)
    site = serve(pages)
    stored.config(delay="1ms", host_connections=1)
    stored.start_all(parsers=2)
    stored.run(site.url())
    first = len(site.got())
    assert set(names) <= {target.rpartition("/")[2] for target in site.targets()}
    assert first == stored.count("admitted") < len(pages)
    stored.trawl("recrawl")
    stored.wait()
    assert 2 * first <= len(site.got()) < first + len(pages) and stored.leftovers() == []
