"""The weekly refresh as a whole: a list of products is crawled, 1% change, and it is crawled again.

nginx makes the shop's pages up. In its second week, products that end in 07 cost more, those that
end in 307 also link to a new product, and those that end in 913 are gone.
"""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from fleet import BIN, Fleet, json_lines, trawl
from servers import Nginx

FILLER = "<p>" + "A lamp of brass and glass, made to last. " * 84 + "</p>"


def shop_config(week):
    later = """
        if ($n ~ "913$") { return 404; }
        if ($n ~ "07$") { set $price 12; }
        if ($n ~ "307$") { set $link "<a href=/p/${n}0000001>New</a>"; }"""
    return f"""
        location ~ "^/p/(?<n>[0-9]+)$" {{
            default_type text/html; set $price 10; set $link ""; set $filler "{FILLER}";
            {later if week == 2 else ""}
            if ($http_if_none_match = '"$price"') {{ return 304; }}
            add_header ETag '"$price"';
            return 200 "<title>Item $n</title><h1>Item $n</h1><b class=price>$price</b>$link
                <i>advert $msec</i>$filler$filler$filler$filler";
        }}"""


@dataclass
class Traffic:
    requests: int
    bytes: int
    reused: float
    seconds: float
    slowdown: float  # the speed of the last tenth, as a share of the first tenth's


def traffic_of(nginx):
    times, connections, sent = [], set(), 0
    with open(nginx.log_path) as log:
        for line in log:
            _, _, _, connection, _, size, at = line.split()
            times.append(float(at))
            connections.add(connection)
            sent += int(size)
    tenth = len(times) // 10
    return Traffic(len(times), sent, 1 - len(connections) / len(times), times[-1] - times[0],
                   (times[tenth] - times[0]) / max(times[-1] - times[-1 - tenth], 0.001))


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def run_week(fleet, folder, week, port, start):
    (folder / f"week{week}").mkdir()
    nginx = Nginx(folder / f"week{week}", folder, extra=shop_config(week), port=port)
    try:
        result = start(nginx)
        fleet.wait(timeout=3000)
    finally:
        nginx.stop()
    return nginx, traffic_of(nginx), result


def check_changes(fleet, nginx, pages):
    expected = {f"/p/{n}": ("changed", "10", "12") for n in range(107, pages + 100, 100)}
    expected |= {f"/p/{n}": ("gone", "10", None) for n in range(913, pages + 100, 1000)}
    expected |= {f"/p/{n}0000001": ("new", None, "10") for n in range(307, pages + 100, 1000)}
    exported = json_lines(trawl("export", "--store", fleet.store, "--changed").stdout)
    assert len(exported) == len(expected)
    assert {r["url"]: (r["change"], r.get("previous", {}).get("price"),
                       (r["fields"] or {}).get("price")) for r in exported} == {
        nginx.url(target): change for target, change in expected.items()}
    return len(exported)


def refresh(folder, pages):
    """Checks that the export is exact, and returns the figures."""
    fleet = Fleet(folder)

    def push(nginx):
        with open(folder / "urls.txt", "w") as urls:
            urls.writelines(nginx.url(f"/p/{n}\n") for n in range(100, pages + 100))
        began = time.monotonic()
        subprocess.run([BIN / "trawl", "push", "--redis", fleet.url, "-i", folder / "urls.txt"],
                       check=True, capture_output=True)
        return time.monotonic() - began

    try:
        fleet.config(delay=0, host_connections=32, field="price=.price", require="price")
        daemons = dict(zip(("fetcher", "parser", "updater"), fleet.start_all()))
        nginx, first, push_seconds = run_week(fleet, folder, 1, None, push)
        assert first.requests == pages + 1
        nginx, second, _ = run_week(fleet, folder, 2, nginx.port, lambda _: fleet.trawl("recrawl"))
        return {
            "push_seconds": push_seconds, "first": first, "second": second,
            "changes": check_changes(fleet, nginx, pages),
            "megabytes": {name: peak_megabytes(pid) for name, pid in [
                *((role, daemon.pid) for role, daemon in daemons.items()),
                ("redis", fleet.server.process.pid)]},
            "store_megabytes": Path(fleet.store).stat().st_size / 2**20,
        }
    finally:
        fleet.close()
