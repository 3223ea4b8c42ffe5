"""Time the walk page of a tree of 2,000 nodes in Chromium: opening it, and each step."""

import shutil
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from innersearch import solve

NODES = 2000
STEPS = 100
NEXT_FRAME = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def main() -> int:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        path = Path(scratch, "walk.html")
        solve([(n // 4, n + 1, n % 7) for n in range(NODES - 1)], html=path)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.evaluate(NEXT_FRAME)
        opening = time.perf_counter() - start
        steps = []
        for _ in range(STEPS):
            start = time.perf_counter()
            page.keyboard.press("ArrowRight")
            page.evaluate(NEXT_FRAME)
            steps.append(1000 * (time.perf_counter() - start))
    print(f"The page opens in {opening:.2f} s.")
    print(
        f"A step is drawn in {statistics.median(steps):.0f} ms, and at worst {max(steps):.0f} ms."
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
