"""The system's Chromium, under Playwright."""

import os
import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

_NAMES = "chromium", "chromium-browser", "google-chrome"
_UNTIL_LOADED = """() => new Promise((resolve) => {
    const isLoaded = () => document.querySelector("h1") && !document.querySelector("[aria-busy=true]");
    const look = () => (isLoaded() ? resolve(performance.now()) : requestAnimationFrame(look));
    look();
})"""


@contextmanager
def chromium():
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        raise FileNotFoundError("Chromium is missing. Install it, or set CHROMIUM to its path.")
    with sync_playwright() as playwright, closing(playwright.chromium.launch(executable_path=path)) as browser:
        yield browser


def loaded(page):
    """Waits until nothing on the page is loading, and returns the milliseconds since its navigation began."""
    return page.evaluate(_UNTIL_LOADED)
