"""Time the review page of 200 scanned pages in Chromium: writing it, opening it, a key press, and saving."""

import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks.speed.timing import DETECT_FORMS, hardware, inputs, parser_for, timed
from benchmarks.tables import print_table

PAGES = 200
PRESSES = 20
PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def main() -> None:
    args = parser_for(__doc__).parse_args()
    with inputs(args) as folder, tempfile.TemporaryDirectory() as out, sync_playwright() as driver:
        review = Path(out, "review.html")
        writing = timed(DETECT_FORMS, *[folder / "scanned.pdf"] * (PAGES // args.pages), "--review", review)
        tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        opening = _until_painted(tab, lambda: tab.goto(review.as_uri()))
        tab.locator(".sheet").first.scroll_into_view_if_needed()
        tab.locator(".box").first.click()
        press = median(_until_painted(tab, lambda: tab.keyboard.press("Space")) for _ in range(PRESSES))
        saving = _until_painted(tab, lambda: _save(tab))
        row = [
            f"{review.stat().st_size / 1e6:.0f} MB",
            *(f"{s:.2f} s" for s in (writing.seconds, opening, press, saving)),
        ]
    print(f"{PAGES} pages, on {hardware()}.")
    print_table(["File", "Detect and write", "Open", "Toggle a box", "Save results"], [row])


def _until_painted(tab: Page, action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    tab.evaluate(PAINTED)
    return time.perf_counter() - began


def _save(tab: Page) -> None:
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Save results").click()
    download.value.path()


if __name__ == "__main__":
    main()
