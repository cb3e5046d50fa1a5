"""The fixed caps end what learning does not, and a crawl that one of them cuts is incomplete."""

import re

import pytest

from fleet import follow_advice, trawl
from outcomes import not_taken
from sites import page


def numbers(request):
    return [int(number) for number in re.findall(r"\d+", request.target)]


def calendar(month_form, day_form=None):
    """Each month, and each of its two days, leads to the months before and after."""

    def serve(request):
        year, month = numbers(request)[:2]
        near = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1))
        return page("", *(month_form.format(y, m + 1) for y, m in near),
                    *(day_form.format(year, month, day) for day in (1, 2) if day_form))

    return serve


def test_without_learning_calendars_end_at_max_series_in_both_directions(crawl, serve):
    forms = [("/cal/{}/{:02}",), ("/?year={}&month={}",), ("/cal/{}/{}/", "/cal/{}/{}/{}/"),
             ("/month?d={}-{:02}", "/day?d={}-{:02}-{:02}")]
    sites = [serve({"/robots.txt": None, "*": calendar(*form)}) for form in forms]
    done = crawl(*(site.url(form[0].format(2027, 1)) for site, form in zip(sites, forms)),
                 "--max-series", 15, "--learn-traps", "off")
    assert [len(site.got()) for site in sites[:2]] == [29, 29]
    assert all(45 <= len(site.got()) <= 29 * 3 for site in sites[2:])
    assert set(not_taken(done)) == {"series"}


def test_without_learning_a_series_with_new_links_ends_twenty_times_later(crawl, serve):
    site = serve({"*": lambda r: page("", f"/list/{numbers(r)[0] + 1}", f"/note/{numbers(r)[0]}")
                  if r.target.startswith("/list") else None})
    done = crawl(site.url("/list/0"), "--max-series", 2, "--learn-traps", "off")
    assert not_taken(done) == {"series": 2}
    assert len(site.got()) == 81


def test_links_that_nest_or_grow_end_by_default(crawl, serve):
    nesting = serve({"*": page("", "more/")})
    growing = serve({"*": lambda request: page("", request.target + "x" * 500)})
    done = crawl(nesting.url(), growing.url("/?q="))
    assert (len(nesting.got()), len(growing.got())) == (11, 5)
    assert "url_length" in done.stderr and "empty pages lead on and on" in done.stderr
    assert "empty pages lead on and on" in crawl("--max-depth", 50, "--exclude", "zip").stderr


@pytest.mark.slow
def test_a_cap_that_stops_what_may_be_real_leaves_the_crawl_incomplete(crawl, serve):
    site = serve({"/robots.txt": None, "*": lambda request: page(
        f"Day {request.target[1:]}", f"/{min(numbers(request)[0] + 1, 1019)}")})
    done = crawl(site.url("/0"), code=4)
    assert "1 link that may be real" in done.stderr and len(done.records) < 1005
    assert "The crawl is complete." in follow_advice(done).stderr and len(site.got()) == 1020


def test_a_fleet_that_a_cap_has_cut_is_complete_once_that_is_raised_or_excluded(fleet, serve):
    site = serve({"/": page("", "/" + "a" * 3000, "/" + "b" * 30000), "*": page("Long")})
    fleet.start_all()
    fleet.push(site.url())
    follow_advice(fleet.wait(code=4))
    fleet.wait(code=4)
    assert len(site.got()) == 2 and fleet.status()["capped_links"] == 1
    fleet.config(exclude="bbbb")
    fleet.wait()
    assert fleet.status()["complete"]


def listings(count, each=20):
    def serve(request):
        if not request.target.startswith("/list"):
            return page("Item", "/list?page=0")
        n, = numbers(request)
        return page("", *(f"/item?id={n * each + i}" for i in range(each)),
                    *[f"/list?page={n + 1}"] * ((n + 1) * each < count))

    return serve


def chain(count):
    return lambda request: page("", f"/item?id={min(numbers(request)[0] + 1, count - 1)}")


@pytest.mark.slow
def test_a_catalogue_is_crawled_whole_as_listings_and_as_a_chain(crawl, serve):
    listed = serve({"*": listings(2000)})
    chained = serve({"/robots.txt": None, "*": chain(300)})
    done = crawl(listed.url("/list?page=0"), chained.url("/item?id=0"), "--max-series", 10)
    assert (len(listed.got()), len(chained.got()), not_taken(done)) == (2100, 300, {})


def test_query_variants_are_capped_for_each_path(crawl, serve):
    site = serve({"/": page("", *(f"/{path}?colour={n}" for path in "ab" for n in range(20)))})
    assert not_taken(crawl(site.url(), "--max-query-variants", 5)) == {"query_variants": 30}
    assert sorted(target[:2] for target in site.targets()) == ["/"] + ["/a"] * 5 + ["/b"] * 5


def test_max_host_pages_holds_for_each_host(crawl, serve):
    site = serve({"/": page("", *range(20))}, hosts=["127.0.0.1", "127.0.0.2"])
    done = crawl(*(site.url("/", host) for host in site.hosts), "--max-host-pages", 6)
    assert [len(site.got(host=host)) for host in site.hosts] == [6, 6]
    assert not_taken(done) == {"max_host_pages": 30}


def test_links_from_before_max_host_pages_was_set_do_not_use_it_up(crawl, serve):
    site = serve({"/": page("", *range(10)), "*": page("Page")})
    crawl(site.url())
    site.pages["/"] = page("", *range(20))
    trawl("recrawl", "--dir", "crawl", "--max-host-pages", 5)
    assert set(site.targets()) == {"/", *(f"/{n}" for n in range(15))}


def test_every_link_is_admitted_or_counted(crawl, serve):
    site = serve({"/in/a": page("", "/in/deep")})
    site.pages["/in/"] = page("", "/in/", "a", "b", "c", "old", "/out", "x.zip", "r/" * 11,
                              "y" * 3000, site.url("/in/", "127.0.0.2"))
    done = crawl(site.url("/in/"), "--include", "/in/", "--exclude", "old", "--max-depth", 1,
                 "--max-pages", 3, code=4)
    assert len(done.records) == 3
    assert ("1 depth, 1 download, 1 duplicate, 1 exclude, 1 include, 1 max_pages, 1 repeats, "
            "1 scope, 1 url_length") in done.stderr
