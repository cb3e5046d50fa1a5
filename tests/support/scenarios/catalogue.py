"""A shop that lists its items ten to a page, and whose stock a test changes between rounds."""

from pathlib import Path

from sites import answer

RULES = """\
rules:
  - url: /list
    items:
      select: li
      key: sku
      fields:
        sku: '@data-sku'
        name: a
        price: {select: b, type: price}
"""


def write_rules(text=RULES):
    Path("crawl.yaml").write_text(text)
    return ["--file", "crawl.yaml"]


class Catalogue:
    """/list and /list?p=1 are both its first page."""

    def __init__(self, count):
        self.prices = {f"s{n}": f"1,{n:03}.90" for n in range(count)}

    def __call__(self, request):
        path, _, number = request.target.partition("?p=")
        pages, number = -(-len(self.prices) // 10), int(number or 1)
        if path != "/list" or number > max(pages, 1):
            return None
        items = list(self.prices.items())[10 * number - 10:10 * number]
        return answer(
            "<html lang=en><title>Stock</title><ul>"
            + "".join(f"<li data-sku='{sku}'><a>Item {sku}</a><b>${price}</b>"
                      for sku, price in items)
            + "</ul>" + "".join(f"<a href='?p={n + 1}'>{n + 1}</a>" for n in range(pages)))
