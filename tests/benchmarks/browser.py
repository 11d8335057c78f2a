"""Starts `ndotl preview` and a headless Chromium, for the tests and the benchmark."""

import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

CHROMIUM_PATH = shutil.which("chromium") or shutil.which("chromium-browser")
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

# A shell starts background jobs with SIGINT ignored, and their children inherit that.
ENTRY_SCRIPT = (
    "import signal, ndotl.__main__ as main; signal.signal(signal.SIGINT, signal.default_int_handler); main.run()"
)


@contextmanager
def start_preview_server(*arguments, folder=None):
    """Yield the page's URL, then assert that SIGINT ends the server with status 130 and no traceback."""
    command = [sys.executable, "-c", ENTRY_SCRIPT, "preview", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", server.stdout.readline())
            assert url, server.stderr.read()
            yield url[0]
            server.send_signal(signal.SIGINT)
            stderr = server.communicate(timeout=300)[1]
            assert (server.returncode, "Traceback" in stderr) == (130, False), stderr
        finally:
            server.kill()


@contextmanager
def launch_chromium():
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM_PATH, args=CHROMIUM_FLAGS) as browser,
    ):
        yield browser


def open_page(browser, url, size=(1600, 900)):
    """Return a page that has drawn its first frame."""
    page = browser.new_page(viewport={"width": size[0], "height": size[1]})
    page.goto(url)
    page.wait_for_selector("#canvas[data-drawn]")
    return page
