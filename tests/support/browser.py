"""Headless Chromium, for tests that look at pages as a reader would."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from fleet import eventually

# No name resolves, so Chromium reaches nothing but the address that it is sent to.
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ^NOTFOUND, EXCLUDE 127.0.0.1"]


class Browser:
    def __init__(self, profile):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium") or shutil.which("chromium-browser")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        for flag in [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]:
            options.add_argument(flag)
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")),
                                       options=options)

    def open(self, url, width=1280, height=900):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.get(url)

    def run(self, script, *args):
        return self.driver.execute_script(script, *args)

    # Rows are replaced as they change, so these find an element and use it in one step.
    def text(self, selector):
        return self.run("const node = document.querySelector(arguments[0]);"
                        "return node?.offsetHeight ? node.innerText : ''", selector)

    def click(self, selector):
        eventually(lambda: self.text(selector))
        self.run("document.querySelector(arguments[0]).click()", selector)

    def shows(self, selector, text):
        return eventually(lambda: text in self.text(selector))

    def submit(self, field, text):
        element = self.driver.find_element(By.ID, field)
        element.clear()
        element.send_keys(text + "\n")

    def complaints(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]
