"""The manual's worked example and its APIs, against Django's admin and its REST framework."""

import http.client
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from fleet import ROOT, eventually, trawl
from outcomes import rows
from sites import free_port

pytestmark = pytest.mark.slow

SECRET = {**os.environ, "SHOP_PASSWORD": "p&ss wörd"}
LIST = "/admin/auth/product/"


class Django:
    def __init__(self):
        self.port = free_port()
        with open("django.log", "wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, ROOT / "tests/support/scenarios/django_shop.py", str(self.port)],
                stdout=log, stderr=log)
        eventually(self.listens)

    def listens(self):
        assert self.process.poll() is None, self.log()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def url(self, target):
        return f"http://127.0.0.1:{self.port}{target}"

    def post(self, target, **values):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request("POST", target, json.dumps(values))
        assert connection.getresponse().status == 200
        connection.close()

    def log(self):
        return Path("django.log").read_text()

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def django(running):
    """It also writes the manual's shop.yaml."""
    shop = running(Django())
    example = re.search(r"# shop.yaml\n(.*?)```", (ROOT / "docs/shop.md").read_text(), re.S)[1]
    Path("shop.yaml").write_text(example.replace("https://shop.example", shop.url(""))
                                 .replace("/shop/product/", "/auth/product/"))
    return shop


def sheet(path):
    header, *cells = openpyxl.load_workbook(path).active.values
    return [dict(zip(header, row)) for row in cells]


def test_from_the_login_to_a_workbook_of_changes(crawl, django):
    crawl(django.url(LIST), "--file", "shop.yaml", "-o", "all.xlsx", env=SECRET)
    items = [row for row in sheet("all.xlsx") if row["sku"]]
    assert sorted((row["price"], row["sku"], row["added"]) for row in items) == [
        (1000.9 + n, f"s{n}", "2025-01-04") for n in range(95)]
    django.post("/stock/", s50="7.50", s3=None)
    trawl("recrawl", "--dir", "crawl", "--changed", "-o", "changes.xlsx")
    assert sorted((row["change"], row["sku"], row["price"], row["previous.price"])
                  for row in sheet("changes.xlsx")) == [("changed", "s50", 7.5, 1050.9),
                                                        ("gone", "s3", None, 1003.9)]
    assert b"ss w" not in Path("crawl/pages.db").read_bytes()


def test_a_crawl_does_not_log_itself_out_and_logs_in_again_if_it_must(fleet, django):
    login = {"page": django.url("/admin/login/"),
             "fill": {"username": "me", "password": SECRET["SHOP_PASSWORD"]}}
    fleet.config(login=json.dumps(login), delay="10ms", exclude="delete|history|user|add|pass",
                 nofollow="ignore", field="sku=#id_sku@value")
    fleet.start_all()
    fleet.push(django.url("/admin/"))
    eventually(lambda: fleet.count("done") > 25)
    django.post("/expire/")
    fleet.wait()
    assert len({(record["fields"] or {}).get("sku") for record in fleet.records()} - {None}) == 95
    assert "/logout/" not in django.log() and django.log().count("POST /admin/login/") == 2


@pytest.mark.parametrize("wrong, right, message", [
    ("username: me", "username: you", "sending its form: the form came back"),
    ("username: me", "user: me", "username"),
    ("/admin/login/", "/nowhere/", "reading its page: the server answered 404"),
    ("#user-tools", "#other", "lacks #other"),
])
def test_a_login_says_which_step_failed(crawl, django, wrong, right, message):
    Path("shop.yaml").write_text(Path("shop.yaml").read_text().replace(wrong, right))
    done = crawl(django.url(LIST), "--file", "shop.yaml", env=SECRET, code=1)
    assert message in done.stderr and LIST not in django.log()
    assert "SHOP_PASSWORD" in crawl(django.url(LIST), "--file", "shop.yaml", code=2).stderr


def test_an_api_is_paged_by_a_cursor_a_number_or_an_offset(crawl, django):
    for path, next_ in (("cursor", "{param: cursor, from: 'json:next'}"),
                        ("pages", "{param: page}"),
                        ("offset", "{param: offset, start: 0, step: 20}")):
        Path("api.yaml").write_text(
            f"rules:\n- next: {next_}\n  items:\n    select: json:results\n    key: sku\n"
            "    fields: {sku: 'json:sku', price: {select: 'json:price', type: price}}\n")
        crawl(django.url(f"/api/{path}/"), "--file", "api.yaml", "--fresh", "-o", "api.csv")
        assert [row["price"] for row in rows(Path("api.csv").read_text()) if row["sku"]] == [
            f"{1000 + n}.90" for n in range(95)]
        assert django.log().count(f"GET /api/{path}/") <= 6
