"""How quickly report.html answers in headless Chromium, with its objects repeated up to 10,000.

python benchmarks/report_speed.py runs/survey/report.html
"""

import json
import re
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

OBJECTS = 10_000
# Milliseconds from an action until the frame that shows it has been drawn.
TIMED = """async () => {{
  const start = performance.now();
  {};
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}}"""
ACTIONS = {
    "slider": "confidence.value = Math.random() / 2; confidence.dispatchEvent(new Event('input'))",
    "zoom": "document.getElementById(Math.random() < 0.5 ? 'zoom-in' : 'fit').click()",
    "scroll": "gallery.scrollTop += 20000",
    "reject": "document.querySelector('.card button').click()",
}


def crowded(page: str) -> str:
    (text,) = re.findall(r'type="application/json">(.*?)</script>', page)
    data, rng = json.loads(text), np.random.default_rng(0)
    rows = rng.integers(len(data["pictures"]), size=OBJECTS)
    columns = {name: [column[row] for row in rows] for name, column in data["columns"].items()}
    for name in ("lon", "lat"):
        columns[name] = rng.uniform(min(columns[name]), max(columns[name]), OBJECTS).tolist()
    columns |= {"id": list(range(OBJECTS)), "confirmed": [True] * OBJECTS}
    data |= {"columns": columns, "pictures": [data["pictures"][row] for row in rows]}
    return page.replace(text, json.dumps(data).replace("<", "\\u003c"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder, "report.html")
        report.write_text(crowded(Path(sys.argv[1]).read_text("utf-8")), "utf-8")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 860})
        start = time.perf_counter()
        page.goto(report.as_uri())
        page.evaluate(TIMED.format(""))
        print(f"{report.stat().st_size / 1e6:.0f} MB, open in {time.perf_counter() - start:.1f} s")
        for name, action in ACTIONS.items():
            print(
                f"{name}: {statistics.median(page.evaluate(TIMED.format(action)) for _ in range(11)):.0f} ms"
            )
