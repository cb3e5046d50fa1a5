"""What a page's scripts do ends up in its record, however late or oddly they do it."""

import gzip
import json
import re
import time
from pathlib import Path

import pytest

from fleet import json_lines, trawl
from outcomes import by_target
from scenarios.applications import as_json, scripted, showing
from scenarios.traps import words
from sites import answer, in_turn, page

pytestmark = pytest.mark.slow

SHOW = "const show = (text) => shown.textContent = text;"
LATE = {
    "timer": "setTimeout(() => show('here'), 3000)",
    "frame": "requestAnimationFrame(() => requestIdleCallback(() => show('here')))",
    "request": "setTimeout(() => fetch('/api').then(r => r.text()).then(show), 1000)",
    "post": "fetch('/echo', {method: 'POST', body: 'here'}).then(r => r.text()).then(show)",
    "redirected": "fetch('/moved').then(r => r.text()).then(show)",
    "module": "import('/module.js').then(m => show(m.text))",
    "observer": "new IntersectionObserver(() => show('here')).observe(shown)",
    "observer's timer": "new IntersectionObserver(() => setTimeout(() => show('here'), 900))"
                        ".observe(shown)",
    "observer's observer": "new ResizeObserver(() => setTimeout(() => new IntersectionObserver("
                           "() => show('here')).observe(shown), 300)).observe(document.body)",
    "restless observer": "new ResizeObserver(() => show('here')).observe(shown); "
                         "setInterval(() => shown.style.width = performance.now() + 'px', 50)",
    "worker": "new Worker('/worker.js').onmessage = (event) => show(event.data)",
    "slow worker": "const worker = new Worker('/slow.js'); worker.postMessage('here'); "
                   "worker.onmessage = (event) => show(event.data)",
    "silent worker": "new Worker('/slow.js'); show('here')",
    "online": "show(navigator.onLine ? 'here' : 'away')",
    "dialogs": "alert(1); confirm(2); prompt(3); onbeforeunload = () => 'stay'; open('/x'); "
               "show('here')",
    "poller": "setInterval(() => fetch('/api').then(r => r.text()).then(show), 100)",
    "busy poller": "(async () => { for (;;) show(await (await fetch('/api')).text()) })()",
    "animation": "show('here'); (function again() { requestAnimationFrame(again) })()",
    "transition": "shown.style.transition = 'opacity .3s'; "
                  "setTimeout(() => shown.style.opacity = 0, 50); "
                  "shown.ontransitionend = () => show('here')",
    "keyframes": "document.head.innerHTML = '<style>@keyframes f {to {opacity: 0}}</style>'; "
                 "shown.style.animation = 'f .6s'; shown.onanimationend = () => show('here')",
    "scripted animation": "shown.animate({opacity: [1, 0]}, 600).finished.then(() => show('here'))",
    "one end": "new ResizeObserver(() => {}).observe(shown); "
               "shown.style.transition = 'opacity .3s'; "
               "setTimeout(() => shown.style.opacity = 0, 50); "
               "document.ontransitionend = () => shown.append('here')",
    "shadow keyframes": "const root = document.body.appendChild(document.createElement('p'))"
                        ".attachShadow({mode: 'closed'}); root.innerHTML = '<p style=\"animation: "
                        "f .6s\"></p><style>@keyframes f {to {opacity: 0}}</style>'; "
                        "root.firstChild.onanimationend = () => show('here')",
    "spinner": "document.head.innerHTML = '<style>@keyframes f {to {opacity: 0}}</style>'; "
               "shown.style.animation = 'f .6s infinite'; "
               "setTimeout(() => shown.style.animationIterationCount = 1, 200); "
               "shown.onanimationend = () => show('here')",
    "view transition": "document.startViewTransition(() => show('here'))",
    "database": "const o = indexedDB.open('x'); o.onupgradeneeded = () => "
                "o.result.createObjectStore('k'); o.onsuccess = () => o.result.transaction('k')"
                ".objectStore('k').get(1).onsuccess = () => setTimeout(() => show('here'), 500)",
    "storage": "show(localStorage.was || sessionStorage.was || 'here'); "
               "localStorage.was = sessionStorage.was = 'stale'",
    "reload": "show('here'); setTimeout(() => location.reload(), 1000)",
    "tracker": f"fetch('http://127.0.0.2:9/'); document.body.append('{words(1, 60)}'); "
               "show('here')",
}
FILES = {
    "/api": answer("here"),
    "/echo": lambda request: answer(request.body),
    "/moved": answer(status=302, headers={"Location": "/api"}),
    "/module.js": answer(gzip.compress(b"export const text = 'here'"), type="text/javascript",
                         headers={"Content-Encoding": "gzip"}),
    "/slow.js": answer("onmessage = (event) => { for (let n = 0; n < 3e6; n++) Math.random(); "
                       "postMessage(event.data) }", type="text/javascript"),
    "/worker.js": answer("fetch('/api').then(r => r.text()).then(postMessage)",
                         type="text/javascript"),
}


def test_what_scripts_show_late_or_oddly_is_read(crawl, serve):
    pages = {f"/{re.sub('[^a-z]', '-', name)}/{n}": scripted(SHOW + script, "<h1 id=shown></h1>")
             for name, script in LATE.items() for n in range(2)}
    site = serve({**FILES, **pages})
    done = crawl(*map(site.url, pages), "--render", "always", "--field", "shown=h1")
    assert {target: record["fields"]["shown"] for target, record in by_target(done.records).items()
            } == dict.fromkeys(pages, "here")
    assert len(site.got("/api")) == 2 * 5 and len(site.got("/echo")) == 2


def get(site, *flags, **options):
    return json.loads(trawl("get", site.url(), "--render", "always", *flags, **options).stdout)


def test_shadow_trees_are_flattened_and_a_legacy_character_set_survives(serve):
    html = """<meta charset=windows-1252><x-card><i slot=name>Café</i></x-card><script>
        customElements.define('x-card', class extends HTMLElement { connectedCallback() {
          this.attachShadow({mode: 'closed'}).innerHTML =
            '<h1>The <slot name=name>none</slot></h1><a href=/inner>more</a>' } })</script>"""
    site = serve({"/": answer(html.encode("cp1252"))})
    record = get(site, "--field", "name=x-card h1", "--keep", "links")
    assert (record["fields"], record["links"]) == ({"name": "The Café"}, [site.url("/inner")])


def test_a_script_can_send_the_crawl_to_another_page(crawl, serve):
    site = serve({"/": scripted("location.href = '/next'"), "/last": page("Last"),
                  "/next": scripted("history.replaceState(null, '', '/deep/place')",
                                    "<a href=../last>x</a>"), "/deep/place": page("Place")})
    records = by_target(crawl(site.url(), "--render", "auto").records)
    assert {target: record["location"] for target, record in records.items()} == {
        "/": site.url("/next"), "/next": site.url("/deep/place"), "/deep/place": None,
        "/last": None}


LIST = "<div><ul id=list></ul></div><button id=button>+</button>"
MORE = """let next = 0; async function more() {
    const rows = await (await fetch('/rows?from=' + next)).json(); next += rows.length;
    list.insertAdjacentHTML('beforeend', rows.map(n => `<li style="height: 90px">${n}`).join(''));
    if (!rows.length) button.remove() } more();
    const isAtEnd = () => innerHeight + scrollY > document.body.offsetHeight - 50;"""
LISTS = {
    "click": (["--render-click", "#button"], MORE + "button.onclick = more"),
    "scroll": (["--render-scroll"],
               MORE + "new IntersectionObserver(([it]) => it.isIntersecting && next && more())"
                      ".observe(button)"),
    "scroll event": (["--render-scroll"], MORE + "onscroll = () => isAtEnd() && more()"),
    "debounced": (["--render-scroll"], MORE + """let timer; onscroll = () => {
        clearTimeout(timer); timer = setTimeout(() => isAtEnd() && more(), 400) }"""),
    "observed button": (["--render-click", "#button", "--render-wait", "li"], MORE + """
        button.disabled = true; button.onclick = more;
        new ResizeObserver(() => button.disabled = !next).observe(list)"""),
    "recycled": (["--render-scroll"], """
        list.innerHTML = '<li style="position: absolute"><b></b><i></i><u></u>'.repeat(12);
        list.style = 'position: relative; height: 5000px';
        list.parentNode.style = 'height: 500px; overflow: auto';
        (list.parentNode.onscroll = () => [...list.children].forEach((row, at) => {
          const n = Math.min(Math.floor(list.parentNode.scrollTop / 100), 38) + at;
          row.firstChild.textContent = n; row.style.top = n * 100 + 'px' }))()"""),
    "in place": (["--render-click", ":contains('+')"], """let from = -10;
        (button.onclick = () => { from += 10; button.disabled = from == 40; list.innerHTML =
          Array.from({length: 10}, (_, n) => `<li>${from + n}`).join('') })()"""),
}


@pytest.mark.parametrize("how", LISTS)
def test_a_list_that_loads_in_parts_is_read_whole_in_every_tab(crawl, serve, how):
    flags, script = LISTS[how]

    def rows(request):
        start = int(request.target.partition("=")[2])
        return as_json(list(range(start, min(start + 10, 50))))

    pages = {f"/{n}": scripted(script, f"<h1>{n}</h1>{LIST}") for n in range(6)}
    site = serve({**pages, "/robots.txt": None, "*": rows})
    Path("c.yaml").write_text("rules: [{items: {select: li, fields: {n: 'xpath:.'}}}]")
    done = crawl(*map(site.url, pages), "--render", "always", "--file", "c.yaml", *flags,
                 "--host-connections", "6")
    assert [([item["n"] for item in record["items"]], record["truncated"])
            for record in done.records] == [([str(n) for n in range(50)], False)] * 6


def test_a_list_is_scrolled_and_clicked_only_when_asked(serve):
    script = MORE + "button.onclick = onscroll = more"
    site = serve({"/": scripted(script, LIST), "*": as_json(list(range(10)))})
    assert len(get(site, "--field", "rows[]=li")["fields"]["rows"]) == 10


def test_a_page_that_stops_its_own_loading_does_not_wait_for_a_frame_for_ever(crawl, serve):
    observe = "<script>new ResizeObserver(() => {}).observe(document.documentElement)</script>"
    pages = {f"/{n}": answer(f"<!doctype html>{observe}{rest}") for n, rest in enumerate([
        "<script>location.href = '/next'</script><p>Lamp",
        "<p>Lamp<script>location.href = '/next'</script><p>Rope",
        "<link rel=stylesheet href=/next><script>stop()</script><p>Lamp",
        "<link rel=expect href=#none blocking=render><p>Lamp<script>stop()</script>",
        "<script>onload = () => { document.open(); document.write('<p>Lamp') }</script>",
        "<p>Lamp<script>document.startViewTransition(() => new Promise(() => {}))</script>",
    ])}
    site = serve({**pages, "/next": page()})
    done = crawl(*map(site.url, pages), "--render", "always", "--render-scroll")
    assert {record["error"] for record in done.records} == {None}


def test_a_list_without_end_is_cut_and_says_so(serve):
    site = serve({"/": scripted("button.onclick = () => list.append(Math.random())",
                                "<p id=list></p><button id=button>+</button>")})
    assert get(site, "--render-click", "button", "--timeout", "4s")["truncated"]


def test_a_page_whose_polls_are_held_open_is_read_with_what_it_has(serve):
    site = serve({"/": scripted("(async n => { for (;; n++) await fetch('/poll?' + n) })(0)",
                                "<h1>Lamp</h1>"), "*": lambda _: time.sleep(1) or answer()})
    record = get(site, "--timeout", "9s", "--field", "name=h1")
    assert (record["fields"], record["truncated"]) == ({"name": "Lamp"}, True)


def test_a_page_waits_out_a_failure_of_its_data(crawl, serve):
    site = serve({"/": showing(), "/api": in_turn(*[answer("busy", 503)] * 2, answer("Lamp"))})
    done = crawl(site.url(), "--render", "auto", "--retries", "1", "--field", "shown=h1")
    assert [record["fields"] for record in done.records] == [{"shown": "Lamp"}]


def test_a_refresh_for_browsers_without_scripts_is_not_followed(crawl, serve):
    site = serve({"/": scripted("shown.textContent = 'Lamp'", "<h1 id=shown></h1><noscript><meta "
                                "http-equiv=refresh content='0; url=/plain'></noscript>")})
    done = crawl(site.url(), "--render", "auto", "--field", "shown=h1")
    assert [record["fields"] for record in done.records] == [{"shown": "Lamp"}]


def test_a_selector_is_waited_for_and_a_page_without_it_fails(serve):
    site = serve({"/": scripted("setTimeout(() => document.body.innerHTML = '<h1>Late', 20000)")})
    assert get(site, "--render-wait", "h1", "--field", "a=h1")["fields"] == {"a": "Late"}
    assert get(site, "--render-wait", "h2", code=1)["error_detail"] == "the page never showed h2"
    assert "render-click" in trawl("get", site.url(), "--render-click", "a[", code=2).stderr


def test_a_login_reaches_a_pages_requests_and_its_scripts_cookies_reach_the_jar(crawl, serve):
    def api(request):
        has_all = "session=1" in request.header("Cookie") and request.header("X-Token") == "t"
        return answer("Private" if has_all else "Guest")

    site = serve({
        "/login": answer(headers=[("Set-Cookie", "session=1; HttpOnly"), ("Set-Cookie", "csrf=t")]),
        "/": scripted("""fetch('/api', {headers: {'X-Token': document.cookie.slice(5)}})
            .then(r => r.text()).then(t => shown.textContent = t);
            document.cookie = 'agreed=yes'""",
                      "<h1 id=shown></h1><a href=/plain>x</a>"),
        "/api": api, "/plain": page()})
    Path("c.yaml").write_text(f"login: {{url: '{site.url('/login')}', form: {{user: me}}}}")
    done = crawl(site.url(), "--file", "c.yaml", "--render", "auto", "--field", "shown=h1")
    assert by_target(done.records)["/"]["fields"] == {"shown": "Private"}
    assert "agreed=yes" in site.got("/plain")[0].header("Cookie")


@pytest.mark.parametrize("length", [0, 80], ids=["shell", "full page"])
def test_a_login_is_renewed_when_a_pages_data_is_denied(crawl, serve, length):
    logins = []

    def login(_):
        logins.append(f"session={len(logins)}")
        return answer(headers={"Set-Cookie": logins[-1]})

    site = serve({"/login": login, "/admin": answer(status=403 if length else 200),
                  "/api": lambda request: answer(status=401)
                  if "session=0" in request.header("Cookie") else answer("$5"),
                  "*": lambda request: scripted(
                      "fetch('/admin'); "
                      "fetch('/api').then(r => r.text()).then(t => shown.append(t))",
                      f"<p>{words(request.target, length)}<h1 id=shown></h1>")})
    Path("c.yaml").write_text(f"login: {{url: '{site.url('/login')}', form: {{user: me}}}}")
    targets = [f"/p/{n}" for n in range(6)]
    done = crawl(*map(site.url, targets), "--file", "c.yaml", "--render", "always",
                 "--field", "price=h1")
    assert [by_target(done.records)[target]["fields"]["price"] for target in targets] == ["$5"] * 6
    assert 2 <= len(logins) <= 6


def test_a_list_whose_further_rows_are_withheld_is_truncated_and_says_why(serve):
    site = serve({"/": scripted("button.onclick = () => fetch('/more')",
                                f"<p>{words(1, 80)}</p><button id=button>+</button>"),
                  "/more": answer(status=401)})
    done = trawl("get", site.url(), "--render", "always", "--render-click", "button")
    assert json.loads(done.stdout)["truncated"] and "/more failed" in done.stderr


def test_a_graphql_failure_with_status_200_costs_no_fields_and_no_items(crawl, serve):
    def product(excuse):
        return scripted(f"""fetch('/graphql', {{method: 'POST'}}).then(r => r.json())
            .then(({{data}}) => shown.innerHTML = data ? '<h1>' + data.price : {excuse!r})""",
                        "<div id=shown></div>")

    pages = {"/says": product("Something went wrong"), "/blank": product(""),
             "/long": product(words(1, 150)),
             "/list": scripted("""button.onclick = () => fetch('/graphql?rows', {method: 'POST'})
                 .then(r => r.json()).then(({data}) => data && button.replaceWith(data.price))""",
                               f"<h1>List</h1><p>{words(2, 80)}</p>{LIST}")}
    site = serve({**pages, "/robots.txt": None, "*": as_json({"data": {"price": "$5"}})})
    crawl(*map(site.url, pages), "--render", "always", "--field", "shown=h1",
          "--render-click", "button")
    site.pages["*"] = as_json({"data": None, "errors": [{"message": "upstream timeout"}]})
    trawl("recrawl", "--dir", "crawl", code=4)
    records = by_target(json_lines(trawl("export", "--dir", "crawl").stdout))
    assert records.pop("/list")["truncated"]
    assert [(record["fields"], record["change"], "upstream timeout" in record["error_detail"])
            for record in records.values()] == [({"shown": "$5"}, "unchanged", True)] * 3


def test_a_preflight_carries_no_cookies(crawl, serve):
    api = serve({"*": lambda request: answer(headers={
        "Access-Control-Allow-Origin": request.header("Origin") or "*",
        "Access-Control-Allow-Credentials": "true", "Access-Control-Allow-Headers": "x-a"})})
    script = f"fetch('{api.url('/data')}', {{credentials: 'include', headers: {{'x-a': '1'}}}})"
    site = serve({"/": answer(f"<script>{script}</script>", headers={"Set-Cookie": "a=1"})})
    crawl(site.url(), "--render", "always")
    assert [(each.method, each.header("Cookie") or None) for each in api.got("/data")
            ] == [("OPTIONS", None), ("GET", "a=1")]


def test_an_archive_has_every_exchange_and_the_dom(crawl, serve):
    site = serve({"/": showing(), "/api": answer("Lamp")})
    crawl(site.url(), "--render", "always", "--warc", "warc")
    [archive] = [gzip.decompress(path.read_bytes()).decode()
                 for path in Path("warc").glob("*.warc.gz")]
    found = re.findall(r"WARC-Type: (response|conversion)\r\n.*?Target-URI: (\S+)", archive, re.S)
    assert found == [("response", site.url("/api")), ("conversion", site.url()),
                     ("response", site.url())]
    assert '<h1 id="shown">Lamp</h1>' in archive and "<h1 id=shown></h1>" in archive


def test_auto_stops_where_a_browser_gains_nothing_and_goes_on_where_it_does(crawl, serve):
    def article(request):
        script = "price.textContent = '$12'" if "/shop/" in request.target else "fetch('/count')"
        return scripted(script, f"<p>{words(request.target, 300)}<p id=price>")

    targets = [f"/{folder}/{n}" for folder in ("blog", "shop") for n in range(25)]
    site = serve({"/": page("Home", *targets), "/count": answer(), "*": article})
    records = by_target(crawl(site.url(), "--render", "auto", "--delay", "20ms").records)
    assert {target for target in records if records[target]["rendered"]} == set(targets[25:])
    assert 3 <= len(site.got("/count")) <= 12
    assert trawl("recrawl", "--dir", "crawl", "--changed", "-o", "c.jsonl")
    assert Path("c.jsonl").read_text() == ""


def test_auto_finds_the_rare_page_that_has_a_script_of_its_own(crawl, serve):
    def article(request):
        number = int(request.target[6:])
        own = "<script>price.textContent = '$12'</script>" * (number == 20)
        more = f"<a href=/blog/{min(number + 1, 24)}>Next</a>"
        return scripted("1", f"<p>{words(request.target, 300)}{more}<p id=price>{own}")

    site = serve({"/robots.txt": None, "*": article})
    records = by_target(crawl(site.url("/blog/0"), "--render", "auto").records)
    assert [target for target in records if records[target]["rendered"]] == ["/blog/20"]


@pytest.mark.parametrize("plain, marked", [
    ("<script src=/fill.js></script>", "<div data-more></div><script src=/fill.js></script>"),
    ("<script>1</script>",
     "<script>document.body.insertAdjacentHTML('beforeend', `<a href=${location}/more>x</a>`)"
     "</script>"),
], ids=["empty element", "inline script"])
def test_auto_finds_the_later_pages_that_show_work_for_a_script(crawl, serve, plain, marked):
    pages = {f"/p/{n}": answer(f"<p>{words(n, 200)}</p><a href=/p/{min(n + 1, 15)}>Next</a>"
                               + (plain if n < 10 else marked)) for n in range(16)}
    site = serve({**pages, "/robots.txt": None, "*": page(), "/fill.js": answer(
        "document.querySelectorAll('[data-more]').forEach((box) => "
        "box.innerHTML = `<a href=${location}/more>x</a>`)", type="text/javascript")})
    records = by_target(crawl(site.url("/p/0"), "--render", "auto").records)
    assert set(records) - set(pages) == {f"/p/{n}/more" for n in range(10, 16)}


def test_auto_stops_though_every_page_has_an_empty_element_of_its_own(crawl, serve):
    pages = {f"/p/{n}": scripted("fetch('/count')", f"<p>{words(n, 200)}</p><a href=/p/"
                                 f"{min(n + 1, 39)}>Next</a><div id={'x' * (n + 1)}></div>")
             for n in range(40)}
    site = serve({**pages, "/count": answer()})
    assert len(crawl(site.url("/p/0"), "--render", "auto").records) == 40
    assert 16 <= len(site.got("/count")) <= 24


def test_an_applications_view_for_not_found_is_a_404_and_a_missing_part_is_not(crawl, serve):
    product = scripted("""const id = location.pathname.split('/')[2]; fetch('/api/reviews/' + id);
        fetch('/api/products?id=' + id).then(r => r.ok ? r.text() : 'Leider weg')
            .then(text => shown.textContent = text)""", "<h1 id=shown></h1>")
    site = serve({"/": page("Home", "/p/1", "/p/2"), "/p/1": product, "/p/2": product,
                  "/api/products?id=1": answer("Lamp"), "/api/products?id=2": answer("Rope")})
    crawl(site.url(), "--render", "always", "--keep", "text")
    del site.pages["/api/products?id=2"]
    trawl("recrawl", "--dir", "crawl", "-o", "all.jsonl")
    records = by_target(json_lines(Path("all.jsonl").read_text()))
    assert [(records[to]["status"], records[to]["change"]) for to in ("/p/1", "/p/2")] == [
        (200, "unchanged"), (404, "gone")]


def test_a_page_that_a_scripts_error_leaves_blank_fails(crawl, serve):
    site = serve({"/": scripted("shown.textContent = 'Home'; oops()", "<a id=shown href=/b></a>"),
                  "/b": scripted("oops()", "<noscript>You need JavaScript.</noscript>")})
    home, blank = crawl(site.url(), "--render", "always", code=4).records
    assert (home["error"], blank["error"]) == (None, "render")
    assert "oops is not defined" in blank["error_detail"]


def test_a_seed_that_cannot_be_rendered_says_so_and_the_same_command_tries_again(crawl, serve):
    site = serve({"/": scripted("oops()", "<noscript>You need JavaScript.</noscript>")})
    assert "no page could be rendered" in crawl(site.url(), "--render", "always", code=1).stderr
    site.pages["/"] = scripted("shown.textContent = 'Home'", "<h1 id=shown></h1>")
    [home] = crawl(site.url(), "--render", "always").records
    assert (home["error"], home["rendered"]) == (None, True)


def test_a_challenge_is_not_given_to_a_browser(crawl, serve):
    site = serve({"/": in_turn(answer("<title>Just a moment...</title><script>fetch('/pass')"
                                      "</script>"))})
    done = crawl(site.url(), "--render", "always", code=4)
    assert [record["error"] for record in done.records] == ["blocked"] and not site.got("/pass")
