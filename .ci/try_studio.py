"""Starts the studio of the `kutna` command given, and fetches its page and all that the page names."""

import re
import subprocess
import sys
import urllib.request
from urllib.parse import urljoin

browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
with subprocess.Popen(
    [sys.argv[1], "studio", "--port", "0", "--no-browser"], stdout=subprocess.PIPE, text=True
) as studio:
    try:
        address = studio.stdout.readline().strip()
        parts = re.findall(r'(?:src|href)="([^"]+)"', browser.open(address, timeout=60).read().decode())
        assert any(part.endswith(".js") for part in parts), "The page loads no script."
        for part in [*parts, "LICENSES.md", "plotly.js", "api/operators"]:
            assert browser.open(urljoin(address, part), timeout=60).read(), f"{part} is empty."
        assert b".yaml" in browser.open(urljoin(address, "api/home"), timeout=60).read(), "It lists no process."
    finally:
        studio.terminate()
