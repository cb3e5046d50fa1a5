"""A site like those of traps.py, whose URLs and links are laid out by a seed's choices."""

import hashlib
import random

from scenarios.traps import article, html, link, words

THINGS = ["/{view}?id={id}", "/app/{view}.php?id={id}", "/?do={view}&id={id}",
          "/?id={id}&do={view}", "/index.php?site=1&do={view}&id={id}", "/{view}/{id}",
          "/{view}/{id}/", "/item/{id}/{view}", "/item/{id}?tab={view}",
          "/x?id={id}&mode={number}", "/{view}?cat={group}&id={id}"]
LISTS = ["/list?cat={group}&page={page}", "/?do=list&cat={group}&start={page}0",
         "/c/{group}/page/{page}/", "/index.php?site=1&do=list&cat={group}&pg={page}"]
IDS = [lambda n: n + 1, lambda n: words(("id", n), 2).replace(" ", "-"),
       lambda n: hashlib.sha1(str(n).encode()).hexdigest()]
VIEWS = ["show", "share", "report", "mail", "cite", "watch", "print", "rate"]


class RandomSite:
    """Lists of articles. Each article has forms or a copy to print, which its own page links to,
    and perhaps its row too."""

    seed = "/"

    def __init__(self, seed, count=150):
        chance = random.Random(seed)
        self.thing, self.list, self.id_of = map(chance.choice, (THINGS, LISTS, IDS))
        self.views = chance.sample(VIEWS[1:], chance.randint(1, 7))
        row = self.views[:chance.choice([0, 2, 7])]
        row.insert(chance.randint(0, len(row)), "show")
        self.groups, each = chance.choice([1, 3, 15]), chance.choice([3, 10, 50])
        self.pages = {"/": html("Home", "".join(link(self.list_url(group, 1), words(group, 1))
                                                for group in range(self.groups)))}
        for number in range(count):
            self.add_thing(number, chance.sample(range(count), seed % 3))
        orders = ["name", "date", "size"][:chance.choice([0, 3])]
        for group in range(self.groups):
            self.add_lists(group, range(group, count, self.groups), each, row, orders)
        self.real = {self.url(number, "show") for number in range(count)}

    def url(self, number, view):
        return self.thing.format(view=view, number=VIEWS.index(view), id=self.id_of(number),
                                 group=number % self.groups)

    def list_url(self, group, page):
        return self.list.format(group=words(group, 1), page=page)

    def links(self, number, views):
        return "".join(link(self.url(number, view), words(number, 2) if view == "show" else view)
                       for view in views)

    def add_thing(self, number, related):
        self.pages[self.url(number, "show")] = article(number, self.links(number, self.views) +
                                                       "".join(self.links(other, ["show"])
                                                               for other in related))
        for view in self.views:
            self.pages[self.url(number, view)] = (article(number) if view == "print"
                                                  else html(view, "<p>Please log in first.</p>"))

    def add_lists(self, group, numbers, each, row, orders):
        for page, first in enumerate(range(0, len(numbers), each), 1):
            url = self.list_url(group, page)
            others = [f"{url}{'&' if '?' in url else '?'}sort={order}" for order in orders]
            body = "".join("<li>" + self.links(n, row) for n in numbers[first:first + each])
            body += link(self.list_url(group, page + 1), "Next") * (first + each < len(numbers))
            body += "".join(link(other, "Sort") for other in others)
            self.pages.update(dict.fromkeys([url, *others], html(words(group, 1), body)))

    def name_of(self, target):
        return target

    def __call__(self, request):
        return self.pages.get(request.target)
