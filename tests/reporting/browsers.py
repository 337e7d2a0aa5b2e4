"""Chromium and Debian's Firefox behind one small interface, with real clicks and keys.

Playwright can't drive a stock Firefox, so that one goes by Mozilla's Marionette.
"""

import os
import socket
import time
from contextlib import contextmanager
from unittest.mock import patch

from marionette_driver.marionette import Marionette
from playwright.sync_api import sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
# Firefox would call its maker's servers as it starts.
OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


class Tab:
    def until(self, expression, expected=True):
        """Wait for a JavaScript expression to have a value."""
        deadline = time.monotonic() + 15
        while (found := self.read(expression)) != expected and time.monotonic() < deadline:
            time.sleep(0.02)
        assert found == expected, expression

    def texts(self, css):
        return self.read(f"[...document.querySelectorAll({css!r})].map(e => e.textContent)")

    def until_text(self, css, expected):
        self.until(f"document.querySelector({css!r})?.textContent", expected)

    def _wait_for(self, css):
        self.until(f"document.querySelector({css!r}) !== null")


class ChromiumTab(Tab):
    def __init__(self, page):
        self.page = page
        self.goto, self.back, self.forward = page.goto, page.go_back, page.go_forward
        self.reload, self.read = page.reload, page.evaluate

    def click(self, css):
        self.page.locator(css).first.click()

    def type(self, css, text):
        self.page.locator(css).first.press_sequentially(text)


class FirefoxTab(Tab):
    def __init__(self, session):
        self.session = session
        self.goto, self.back, self.forward = session.navigate, session.go_back, session.go_forward
        self.reload = session.refresh

    def read(self, expression):
        return self.session.execute_script(f"return {expression}", sandbox=None)

    def click(self, css):
        self._find(css).click()

    def type(self, css, text):
        self._find(css).send_keys(text)

    def _find(self, css):
        self._wait_for(css)
        return self.session.find_element("css selector", css)


@contextmanager
def chromium(path):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@contextmanager
def firefox(path, folder):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    log = str(folder / "firefox.log")
    with patch.dict(os.environ, MOZ_REMOTE_SETTINGS_DEVTOOLS="1"):  # Lets the server be changed.
        session = Marionette(bin=path, port=port, headless=True, prefs=OFFLINE, gecko_log=log)
    try:
        session.start_session()
        session.set_window_rect(width=1280, height=720)
        yield session
    finally:
        session.quit(in_app=False)
        session.cleanup()
