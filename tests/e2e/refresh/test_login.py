"""`require` and `login`: an expired session or a new layout is no change of price."""

from pathlib import Path

import pytest

from fleet import eventually, json_lines, trawl
from scenarios.shop import Shop
from sites import Gate, answer, page, redirect


@pytest.fixture
def shop(serve):
    made = Shop(60)
    made.session = "s=1"
    made.site = serve({"*": made, "/sign-in": page("Sign in"), "/account": page("", "/private")})
    made.site.pages["/login"] = lambda request: (
        redirect("/account", **{"Set-Cookie": made.session})
        if request.body == b"password=hunter2" else answer(status=403))
    Path("crawl.yaml").write_text(f"""
delay: 0
host-connections: 1
rules:
  - url: /p/
    fields:
      price: .price
require: price
login:
  url: {made.site.url("/login")}
  form:
    password: hunter2
""")
    return made


def start(fleet, shop):
    assert "hunter2" not in fleet.config("--file", "crawl.yaml").stdout
    daemons = fleet.start_all(fetchers=2)
    records = fleet.run(shop.site.url())
    assert sum(r["fields"] == {"price": "10"} for r in records) == 60
    return daemons


def changed(fleet):
    return json_lines(trawl("export", "--store", fleet.store, "--changed").stdout)


def test_the_login_runs_before_each_round(fleet, shop):
    start(fleet, shop)
    assert shop.site.targets()[:3] == ["/login", "/account", "/"]
    shop.site.requests.clear()
    shop.session = "s=2"
    fleet.trawl("recrawl")
    fleet.wait()
    assert shop.site.targets()[:2] == ["/login", "/account"] and len(shop.site.got()) == 63
    assert changed(fleet) == []


def test_a_session_that_expires_is_renewed_once_and_its_pages_fetched_again(fleet, shop):
    daemons = start(fleet, shop)

    def expire(request):
        shop.session = "s=2"
        return shop

    shop.site.pages["/p/10"] = expire
    fleet.trawl("recrawl")
    fleet.wait()
    assert len(shop.site.got("/login")) == 3
    assert "paused for a new login: 20 pages in a row" in daemons[-1].log()
    assert changed(fleet) == [] and fleet.dead() == []
    assert {record["error"] for record in fleet.records()} == {None}
    assert not fleet.status()["tallies"].get("error")


@pytest.mark.slow
def test_a_new_layout_pauses_the_host_until_it_is_mended(fleet, shop):
    daemons = start(fleet, shop)
    shop.site.pages.update({f"/p/{n}": answer("<b class=cost>10</b>") for n in range(60)})
    fleet.config(delay="5ms")
    fleet.trawl("recrawl")
    status = eventually(lambda: (s := fleet.status())["halts"] and s)
    assert status["paused_hosts"] == ["127.0.0.1"] and "(no price)" in status["halts"][0]
    assert "127.0.0.1 is paused: 20 pages in a row" in fleet.trawl("status").stdout
    eventually(lambda: "127.0.0.1 is paused: 20 pages" in daemons[-1].log())
    failed = [r for r in fleet.records() if r["error"]]
    assert len(failed) >= 20 and changed(fleet) == []
    assert {(r["error"], r["fields"]["price"]) for r in failed} == {("missing_field", "10")}

    Path("crawl.yaml").write_text(Path("crawl.yaml").read_text().replace(".price", ".cost"))
    fleet.config("--file", "crawl.yaml")
    fleet.trawl("resume", "127.0.0.1")
    fleet.wait()
    assert {record["error"] for record in fleet.records()} == {None} and changed(fleet) == []


def test_a_failed_login_stops_a_folders_crawl_before_any_page(crawl, shop):
    settings = Path("crawl.yaml").read_text()
    Path("crawl.yaml").write_text(settings.replace("hunter2", "wrong"))
    stopped = crawl(shop.site.url(), "--file", "crawl.yaml", code=1)
    assert "its login failed: the server answered 403" in stopped.stderr
    assert shop.site.targets() == ["/login"]
    Path("crawl.yaml").write_text(settings)
    assert sum(r["fields"] == {"price": "10"}
               for r in crawl(shop.site.url(), "--file", "crawl.yaml").records) == 60


def test_require_must_name_a_field(fleet):
    assert "no field has that name" in fleet.trawl("config", "require=price", code=2).stderr


def expire_at(shop, target, session, then=None):
    def expire(request):
        del shop.site.pages[target]
        shop.session = session
        return then or shop

    shop.site.pages[target] = expire


def test_a_session_that_expires_in_the_first_round_is_noticed(fleet, shop):
    expire_at(shop, "/p/2", "s=2")
    start(fleet, shop)
    assert len(shop.site.got("/login")) == 2


@pytest.mark.slow
def test_unchanged_pages_end_a_streak_so_that_a_second_expiry_is_mended_too(fleet, shop):
    start(fleet, shop)
    for session in ("s=2", "s=3"):
        expire_at(shop, "/p/1", session)
        fleet.trawl("recrawl")
        fleet.wait()
    assert len(shop.site.got("/login")) == 5 and changed(fleet) == []


def test_scattered_pages_without_the_field_are_no_streak(fleet, shop):
    start(fleet, shop)
    shop.site.pages.update({f"/p/{n}": answer("sold out") for n in range(0, 60, 2)})
    fleet.trawl("recrawl")
    fleet.wait()
    assert len(fleet.dead()) == 30 and len(shop.site.got("/login")) == 2
    assert all(fleet.redis.ttl(key) > 0 for key in fleet.redis.keys("trawl:_suspects:*"))


def test_no_answer_in_a_pages_place_passes_as_a_change_unless_it_is_gone(fleet, shop):
    start(fleet, shop)
    replies = [answer("Please log in", type="text/plain"), answer("{}", type="application/json"),
               answer(status=400), redirect("/sign-in", 301), redirect("/"), answer(status=410)]
    shop.site.pages.update({f"/p/{n}": reply for n, reply in enumerate(replies)})
    fleet.trawl("recrawl")
    fleet.wait()
    assert [r["change"] for r in changed(fleet)] == ["gone"] and len(fleet.dead()) == 5


def test_an_expiry_behind_a_redirect_is_no_change(fleet, shop):
    shop.site.pages.update({f"/sku/{n}": redirect(f"/p/{n}", 301) for n in range(30)})
    fleet.config("--file", "crawl.yaml")
    fleet.start_all()
    fleet.run(*({"url": shop.site.url(f"/sku/{n}"), "meta": n} for n in range(30)))
    expire_at(shop, "/p/2", "s=2")
    fleet.trawl("recrawl")
    fleet.wait()
    assert changed(fleet) == [] and fleet.dead() == []


def test_the_login_waits_for_an_answer_that_would_replace_its_cookie(fleet, shop):
    daemons = start(fleet, shop)
    fleet.config(host_connections=2)
    gate = Gate(redirect("/sign-in", **{"Set-Cookie": "s=guest; Path=/"}))
    expire_at(shop, "/p/5", "s=2", gate)
    fleet.trawl("recrawl")
    eventually(lambda: "for a new login" in daemons[-1].log())
    assert len(shop.site.got("/login")) == 2
    gate.open()
    fleet.wait()
    assert changed(fleet) == [] and fleet.dead() == []


def test_a_new_login_repeats_no_reply(fleet, shop):
    start(fleet, shop)
    shop.session = "s=2"
    fleet.run(*({"url": shop.site.url(f"/p/{n}"), "reply_to": "trawl:reply:a"} for n in range(30)))
    assert fleet.redis.llen("trawl:reply:a") == 30


def test_a_halt_on_a_folders_last_pages_is_exit_1_and_stops_no_later_round(crawl, shop):
    Path("crawl.yaml").write_text(Path("crawl.yaml").read_text().partition("login:")[0])
    shop.session = None
    shop.site.pages.update({f"/p/{n}": answer("sold out") for n in range(40, 60)})
    assert "is paused" in crawl(shop.site.url(), "--file", "crawl.yaml", code=1).stderr
    shop.site.pages = {"*": shop}
    trawl("recrawl", "--dir", "crawl")
    assert len(shop.site.got("/p/0")) == 2
