"""A shop whose prices a test changes between rounds. It answers conditional requests."""

import itertools

from sites import answer, page, redirect


class Shop:
    def __init__(self, count, validator="ETag"):
        self.prices = dict.fromkeys(range(count), "10")
        self.validator = validator
        self.session = None  # the cookie that products ask for, if any
        self.adverts = itertools.count()

    def __call__(self, request):
        if request.target == "/":
            return page("Shop", *(f"/p/{n}" for n in self.prices))
        if not request.target.startswith("/p/") or int(request.target[3:]) not in self.prices:
            return None
        if self.session and request.header("Cookie") != self.session:
            return redirect("/sign-in")
        n = int(request.target[3:])
        price = self.prices[n]
        condition, value = {
            "ETag": ("If-None-Match", f'"{price}"'),
            "Last-Modified": ("If-Modified-Since", f"Fri, {price} Jan 2027 00:00:00 GMT"),
            None: ("None", ""),
        }[self.validator]
        if request.header(condition) == value:
            return answer(status=304, type=None)
        return answer(f"<title>Item {n}</title><h1>Item {n}</h1><b class=price>{price}</b>"
                      f"<i>advert {next(self.adverts)}</i>",
                      headers={self.validator: value} if self.validator else {})
