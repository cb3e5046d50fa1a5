"""Generated sites with traps, whose real pages are known.

Each is a callable for a Site's "*". It has `seed`, and `real`, the targets of its real pages, and
`name_of()`, which gives the real page that a request's target stands for.
"""

import calendar
import datetime
import hashlib
import random
import re
import secrets
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

from sites import answer, redirect

SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]


def words(seed, count):
    chance = random.Random(str(seed))
    return " ".join("".join(chance.choices(SYLLABLES, k=3)) for _ in range(count))


def link(href, text):
    return f'<a href="{href.replace("&", "&amp;")}">{text}</a> '


def html(title, body, head=""):
    return answer(f"<!doctype html><html><head><title>{title}</title>{head}</head><body>"
                  f"<h1>{title}</h1>{body}<p>Made at {time.strftime('%H:%M:%S')}</p></body></html>")


def article(number, more=""):
    return html(words(number, 2).title(), f"<p>{words(('text', number), 40)}</p>{more}")


class Generated:
    seed = "/"

    def __init__(self, count=500):
        self.count = count
        self.real = {self.path_of(n) for n in range(count)}

    def path_of(self, number):
        return f"/p/{number}"

    def name_of(self, target):
        return target

    def __call__(self, request):
        if request.target == "/robots.txt":
            return None
        parts = urlsplit(request.target)
        return self.serve(parts.path, dict(parse_qsl(parts.query)))

    def index(self):
        return "".join(link(self.path_of(n), words(n, 2)) for n in range(self.count))


class FacetedShop(Generated):
    """Five filters, four orders and pages of ten, with counts beside the filters."""

    FACETS = {"color": ["red", "green", "blue", "black", "white", "grey"],
              "size": ["xs", "s", "m", "l", "xl"], "brand": [str(n) for n in range(11, 91, 10)],
              "material": ["wool", "silk", "cotton", "linen"], "stock": ["yes", "no"]}
    ORDERS = ["price", "-price", "name", "newest"]
    EACH = 10

    def __init__(self, count=500):
        super().__init__(count)
        chance = random.Random(1)
        self.products = [{"n": n, "price": chance.randrange(100, 9999), "name": words(n, 2),
                          "newest": -n, **{k: chance.choice(v) for k, v in self.FACETS.items()}}
                         for n in range(count)]

    def url_of(self, query):
        return "/shop" + ("?" + urlencode(query) if query else "")

    def serve(self, path, query):
        if path.startswith("/p/"):
            return article(int(path[3:]), link("/shop", "Shop"))
        return html("Home", link("/shop", "Shop")) if path == "/" else self.listing(query)

    def listing(self, query):
        number = int(query.pop("page", 1))
        chosen = {key: value for key, value in query.items() if key != "sort"}
        found = [p for p in self.products if chosen.items() <= p.items()]
        order = query.get("sort", "n")
        found.sort(key=lambda p: p[order.lstrip("-")], reverse=order[0] == "-")
        body = "".join(
            "<li>" + link(self.url_of({**query, key: value}), value) +
            f"({sum(p[key] == value for p in found)})"
            for key, values in self.FACETS.items() for value in values)
        body += "".join(link(self.url_of({**query, "sort": by}), by) for by in self.ORDERS)
        body += f"<p>{len(found)} results for {', '.join(chosen.values()) or 'all'}</p>"
        body += "".join(f"<li>{link(self.path_of(p['n']), p['name'])} ${p['price'] / 100:.2f}"
                        for p in found[(number - 1) * self.EACH:number * self.EACH])
        if number * self.EACH < len(found):
            body += link(self.url_of({**query, "page": number + 1}), "Next")
        return html("Shop", body)


class ShopWithFiltersInPaths(FacetedShop):
    def url_of(self, query):
        number = query.pop("page", None)
        return ("/shop/" + "".join(f"{key}-{value}/" for key, value in sorted(query.items())) +
                (f"page/{number}/" if number else ""))

    def serve(self, path, query):
        filters, _, number = path.removeprefix("/shop").partition("/page/")
        if path.startswith("/shop"):
            query = dict(part.split("-", 1) for part in filters.split("/") if part)
            query.update({"page": number.strip("/")} if number else {})
        return super().serve(path, query)


class Calendar(Generated):
    """Months without end, each with its days. The events lie up to three years away."""

    EVENTS = [datetime.date(*date) for date in [(2027, 1, 9), (2027, 5, 20), (2026, 3, 3),
                                                (2028, 2, 14), (2029, 12, 24), (2024, 6, 1)]]

    def __init__(self, count=500):
        super().__init__(count)
        self.real |= {f"/event/{words(date, 1)}" for date in self.EVENTS}

    def month_url(self, year, month):
        return f"/calendar?month={year}-{month:02}"

    def day_url(self, date):
        return f"/calendar/{date:%Y/%m/%d}/"

    def events(self, is_shown):
        return "".join("<li>" + link(f"/event/{words(date, 1)}", words(date, 3))
                       for date in self.EVENTS if is_shown(date)) or "<p>No events.</p>"

    def serve(self, path, query):
        if path == "/":
            return html("Home", link(self.month_url(2027, 1), "Calendar") + self.index())
        if not path.startswith("/calendar"):
            return article(path)
        if query:
            return self.month(*map(int, query["month"].split("-")))
        day = datetime.date(*map(int, path.split("/")[2:5]))
        near = [day + datetime.timedelta(step) for step in (-1, 1)]
        return html(f"{day:%A, %-d %B %Y}", self.events(lambda date: date == day) + "".join(
            link(self.day_url(each), f"{each:%-d %b}") for each in near) +
            link(self.month_url(day.year, day.month), "Month"))

    def month(self, year, month):
        near = [divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1)]
        grid = "".join("<tr>" + "".join(
            "<td>" + (link(self.day_url(datetime.date(year, month, day)), day) if day else "")
            for day in week) for week in calendar.monthcalendar(year, month))
        return html(f"{calendar.month_name[month]} {year}", "".join(
            link(self.month_url(y, m + 1), calendar.month_name[m + 1]) for y, m in near) +
            f"<table>{grid}</table>" +
            self.events(lambda date: date.timetuple()[:2] == (year, month)))


class TokensInLinks(Generated):
    """Every link has a new token, and the site refuses a request without one."""

    def with_token(self, path):
        return f"{path}?t={secrets.token_hex(8)}"

    def name_of(self, target):
        return target.partition("?")[0]

    def __call__(self, request):
        name = self.name_of(request.target)
        if name not in self.real | {"/"} or (name == request.target != "/"):
            return None
        number = 0 if name == "/" else int(name[3:])
        others = [(number * step + more) % self.count for step, more in [(1, 1), (3, 1), (7, 2)]]
        links = "".join(link(self.with_token(self.path_of(n)), words(n, 2)) for n in others + [0])
        return article(name, links + link(self.with_token("/"), "Home"))


class TokensInPaths(TokensInLinks):
    def with_token(self, path):
        return f"/s/{secrets.token_hex(8)}{path}"

    def name_of(self, target):
        return target[19:] if target.startswith("/s/") else target


class Referrers(Generated):
    """Links between the articles say where they come from."""

    def path_of(self, number):
        return f"/news/{words(number, 2).replace(' ', '-')}"

    def name_of(self, target):
        return target.partition("?")[0]

    def serve(self, path, query):
        if path == "/":
            return html("Home", self.index())
        others = random.Random(path).sample(range(self.count), 6)
        return article(path, "".join(link(f"{self.path_of(n)}?via={words(path, 1)}", words(n, 2))
                                     for n in others))


class Soft404s(Generated):
    """A menu of relative links, and a page with status 200 for whatever is not there."""

    MENU = ["about/", "contact/", "help/faq/", "jobs/", "press/", "terms/"]

    def __init__(self, count=500):
        super().__init__(count)
        self.real |= {"/" + entry for entry in self.MENU}

    def path_of(self, number):
        return f"/p/{words(number, 2).replace(' ', '-')}/"

    def serve(self, path, query):
        menu = "".join(link(entry, entry.title()) for entry in self.MENU)
        if path == "/":
            return html("Home", menu + self.index())
        if path in self.real:
            return article(path, menu)
        return html("Not found", f"<p>Sorry, we could not find {path} here.</p>{menu}")


class NestingMenu(Soft404s):
    """The last folder of a path chooses the page."""

    def serve(self, path, query):
        own = next(("/" + entry for entry in self.MENU if path.endswith("/" + entry)), path)
        return super().serve(own, query)


class Catalogue(Generated):
    """Listing pages that hold the data themselves, and a link to the next that never runs out."""

    seed = "/list?page=1"

    def path_of(self, number):
        return f"/list?page={number + 1}"

    def serve(self, path, query):
        number = int(query["page"])
        rows = "".join(f"<tr><td>Item {n}<td>{n * 37 % 90 + 10}"
                       for n in range(number * 10, number * 10 + 10) if number <= self.count)
        return html(f"Page {number}", f"<table>{rows or 'Nothing here'}</table>" +
                    link(f"?page={number + 1}", "Next"))


class Categories(Generated):
    """Fifty categories, each with orders and with pages that never run out."""

    def serve(self, path, query):
        if path == "/":
            return html("Home", "".join(link(f"/c/{words(n, 1)}/", words(n, 1)) for n in range(50)))
        if path.startswith("/p/"):
            return article(path, link("?print=1", "Print"))
        own = [n for n in range(self.count) if words(n % 50, 1) == path.split("/")[2]]
        own.sort(key=lambda n: words((query.get("order"), n), 1))
        number = int(query.get("page", 1))
        return html(path.split("/")[2], "".join(
            "<li>" + link(self.path_of(n), words(n, 2)) for n in own[number * 5 - 5:number * 5]) +
            "".join(link(f"?order={by}", by) for by in ("name", "price", "date")) +
            link("?" + urlencode({**query, "page": number + 1}), "Next"))


class Forum(Generated):
    """Each post of a topic has a link of its own, and one that quotes it in a form."""

    def path_of(self, number):
        return f"/topic.php?t={number}"

    def serve(self, path, query):
        if path == "/":
            return html("Home", self.index())
        if path == "/post.php":
            return html("Reply", f"<form><textarea>{words(query['p'], 30)}</textarea></form>")
        topic = int(query["t"]) if "t" in query else int(query["p"]) // 10
        return html(words(topic, 2), "".join(
            f"<p>{words(post, 30)}</p>" + link(f"?p={post}", "Link") +
            link(f"/post.php?mode=quote&p={post}", "Quote")
            for post in map(str, range(topic * 10, topic * 10 + 6))))


class Tags(Generated):
    """The page of some tags offers to add each other tag that its articles have."""

    def __init__(self, count=500):
        super().__init__(count)
        names = [words(("tag", n), 1) for n in range(30)]
        self.tags = [set(random.Random(n).sample(names, 4)) for n in range(count)]

    def serve(self, path, query):
        if path == "/":
            return html("Home", self.index())
        if path.startswith("/p/"):
            return article(path, "".join(link(f"/tag/{tag}", tag)
                                         for tag in sorted(self.tags[int(path[3:])])))
        chosen = set(path[5:].split("+"))
        own = [n for n in range(self.count) if chosen <= self.tags[n]]
        further = sorted({tag for n in own for tag in self.tags[n]} - chosen)
        return html("Tags", "".join(link(self.path_of(n), words(n, 2)) for n in own) +
                    "".join(link(f"{path}+{tag}", tag) for tag in further))


class OneScript(Generated):
    """One script has the lists, the articles, and the forms that each row of a list offers."""

    seed = "/?do=list"
    FORMS = ["share", "report", "mail", "cite", "watch", "rate"]

    def id_of(self, number):
        return number

    def path_of(self, number):
        return f"/?id={self.id_of(number)}&do=show"

    def serve(self, path, query):
        if query["do"] == "show":
            return article(query["id"], link(self.seed, "All"))
        if query["do"] != "list":
            return html(query["do"], "<p>Please log in first.</p>")
        number = int(query.get("page", 1))
        return html("All", "".join(
            "<li>" + "".join(link(f"/?id={self.id_of(n)}&do={form}", form) for form in self.FORMS) +
            link(self.path_of(n), words(n, 2))
            for n in range(number * 25 - 25, min(number * 25, self.count))) +
            link(f"{self.seed}&page={number + 1}", "Next") * (number * 25 < self.count))


class OneScriptWithTokens(OneScript):
    """The ids are digests, and a row has twelve forms."""

    FORMS = OneScript.FORMS + [f"save-as-{words(n, 1)}" for n in range(6)]

    def id_of(self, number):
        return hashlib.sha1(str(number).encode()).hexdigest()


class FormsInPaths(Generated):
    """Each row of a list has forms, and the article's link is only a label among them."""

    ROW, OWN = ["save", "apply", "details"], ["edit"]

    def path_of(self, number, view="details"):
        return f"/jobs/{number}/{view}"

    def links(self, number, views):
        return "".join(link(self.path_of(number, view), view.title()) for view in views)

    def form(self, number, view):
        return html(f"{view.title()}: {words(number, 2)}", "<form><input name=mail></form>")

    def serve(self, path, query):
        if path != "/":
            number = int(re.search(r"\d+", path)[0])
            return (article(number, self.links(number, self.OWN)) if path in self.real
                    else self.form(number, path.rpartition("/")[2]))
        number = int(query.get("page", 1))
        return html("Jobs", "".join(
            f"<li>{words(n, 2)} {self.links(n, self.ROW)}"
            for n in range(number * 25 - 25, min(number * 25, self.count))) +
            link(f"/?page={number + 1}", "Next") * (number * 25 < self.count))


class FormsBehindALogin(FormsInPaths):
    """The forms lie below their article, and redirect to a login that names them."""

    ROW, OWN = ["details", "save"], ["edit"]

    def path_of(self, number, view="details"):
        return f"/jobs/{number}" + f"/{view}" * (view != "details")

    def form(self, number, view):
        return redirect(f"/login?next={self.path_of(number, view)}")

    def serve(self, path, query):
        return html("Log in", "<form></form>") if path == "/login" else super().serve(path, query)


SITES = [FacetedShop, ShopWithFiltersInPaths, Calendar, TokensInLinks, TokensInPaths, Referrers,
         Soft404s, NestingMenu, Catalogue, Categories, Forum, Tags, OneScript, OneScriptWithTokens,
         FormsInPaths, FormsBehindALogin]
