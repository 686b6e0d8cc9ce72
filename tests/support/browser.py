"""The status page in the machine's own Chromium."""

import contextlib
import shutil

from playwright.sync_api import expect, sync_playwright

# With these, Chromium contacts nothing but the page.
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

# The time only bounds a test that would otherwise hang.
TIMEOUT_MILLISECONDS = 90_000
expect.set_options(timeout=TIMEOUT_MILLISECONDS)


@contextlib.contextmanager
def open_page():
    """An empty tab. It fails the test if a script throws."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page()
        page.set_default_timeout(TIMEOUT_MILLISECONDS)
        errors = []
        page.on("pageerror", lambda error: errors.append(error.stack))
        yield page
        browser.close()
        assert not errors


def rows(page, table):
    """The texts of a table's cells, without its head."""
    read = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator(f"#{table} tr[data-key]").evaluate_all(read)
