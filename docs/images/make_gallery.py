"""Draw the pictures of docs/charts.md and docs/hierarchies.md. It needs Chromium on the path.

Each line of an example that ends in `# picture: NAME` becomes NAME.png in this folder.
"""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from PIL import Image
from plotly.offline import get_plotlyjs

IMAGES = Path(__file__).resolve().parent
PAGES = ("charts.md", "hierarchies.md")
WIDTH = 680
# A screenshot taller than 8,192 pixels wraps around.
CHARTS_A_SCREENSHOT = 10
# The 3-D charts need WebGL, which SwiftShader gives with no graphics card.
FLAGS = (
    "headless no-sandbox hide-scrollbars use-angle=swiftshader enable-unsafe-swiftshader disable-quic no-first-run "
    "disable-background-networking disable-component-update disable-sync disable-lcd-text virtual-time-budget=10000"
)


def examples(page):
    """Run a page's examples, and give the first chart of each marked line."""
    names = {}
    for block in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        exec(block, names)
        for call, name in re.findall(r"^(.*)  # picture: (\S+)$", block, re.MULTILINE):
            yield name, eval(call, names).chart_specs()[0]


def screenshot(charts):
    """The charts, one under another."""
    Path("charts.js").write_text(f"{get_plotlyjs()};const charts = {json.dumps(charts)};", encoding="utf-8")
    Path("page.html").write_text(
        f'<!doctype html><meta charset="utf-8"><body style="margin:0;width:{WIDTH}px">'
        '<script src="charts.js"></script><script>'
        'for (const c of charts) Plotly.newPlot(document.body.appendChild(document.createElement("div")), c.data, '
        "c.layout, {displayModeBar: false})</script>"
    )
    height = sum(chart["layout"]["height"] for chart in charts) + 200
    flags = [*FLAGS.split(), "user-data-dir=profile", f"window-size={WIDTH},{height}", "screenshot=page.png"]
    command = ["chromium", *(f"--{flag}" for flag in flags), Path("page.html").resolve().as_uri()]
    subprocess.run(command, check=True, capture_output=True)
    return Image.open("page.png").convert("RGB")


def main():
    every = [example for page in PAGES for example in examples(IMAGES.parent / page)]
    for start in range(0, len(every), CHARTS_A_SCREENSHOT):
        charts = dict(every[start : start + CHARTS_A_SCREENSHOT])
        strip, top = screenshot(list(charts.values())), 0
        for name, chart in charts.items():
            bottom = top + chart["layout"]["height"]
            picture = strip.crop((0, top, WIDTH, bottom)).quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=2)
            picture.save(IMAGES / f"{name}.png", optimize=True)
            top = bottom


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
        os.chdir(IMAGES)
