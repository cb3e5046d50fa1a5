import pytest
from selenium.webdriver.common.by import By

from browser import Browser
from fleet import eventually
from topologies import Cluster


class Dashboard(Browser):
    def press(self, selector):
        """Clicks a button as soon as it takes a click."""
        self.click(f"{selector}:not(:disabled, [aria-disabled])")

    def each(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".map((node) => node.innerText)", selector)

    def type(self, field, text):
        element = self.driver.find_element(By.ID, field)
        element.clear()
        element.send_keys(text)

    def choose(self, field, value):
        self.run("const node = document.getElementById(arguments[0]); node.value = arguments[1];"
                 "node.dispatchEvent(new Event('input', {bubbles: true}))", field, value)

    def point_at(self, selector):
        """Rests the real pointer on an element, and returns that place."""

        def try_to():
            x, y = self.run("const node = document.querySelector(arguments[0]);"
                            "node.scrollIntoView({block: 'center'});"
                            "const box = node.getBoundingClientRect();"
                            "return [box.x + box.width / 2, box.y + box.height / 2]", selector)
            self.mouse("mouseMoved", x, y)
            return self.text(selector + ":hover") and (x, y)

        eventually(lambda: self.text(selector))
        return eventually(try_to)

    def mouse(self, kind, x, y, **more):
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent",
                                    {"type": kind, "x": x, "y": y, **more})

    def click_at(self, x, y, clicks=1):
        for count in range(1, clicks + 1):
            for kind in "mousePressed", "mouseReleased":
                self.mouse(kind, x, y, button="left", clickCount=count)

    def set_zone(self, zone):
        self.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": zone})


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    made = Dashboard(tmp_path_factory.mktemp("chromium"))
    yield made
    made.driver.quit()


@pytest.fixture
def browser(chromium):
    """A test fails if the page's scripts have thrown an error."""
    yield chromium
    chromium.mouse("mouseMoved", 0, 0)
    chromium.open("about:blank")
    chromium.set_zone("")
    assert [line for line in chromium.complaints() if "Uncaught" in line] == []


@pytest.fixture
def server(request, tmp_path):
    """A cluster for the second run of a test that has `everywhere`."""
    is_large = getattr(request.node, "callspec", None) and (
        request.node.callspec.params.get("everywhere") == "cluster-postgresql")
    return Cluster(tmp_path) if is_large else None


@pytest.fixture(params=["redis-sqlite", "cluster-postgresql"])
def everywhere(request, fleet):
    """The fleet, once on one Redis with SQLite, and once on a cluster with PostgreSQL."""
    if request.param == "cluster-postgresql":
        fleet.store = request.getfixturevalue("postgres").new_database()
    return fleet
