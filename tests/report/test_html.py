import re
from pathlib import Path

import polars as pl
from support import in_browser, mixed_frame

import kutna as kt

MARKUP = "</script><script>document.title='ran'</script><img src=x>"


def test_every_chart_draws_with_no_console_error_and_users_markup_stays_text():
    frame = mixed_frame(200).with_columns(pl.col("outcome").replace("yes", MARKUP))
    mined = kt.mine(frame.rename({"amount": MARKUP, "outcome": "<b>y"}), label="<b>y")
    kt.write(mined, "report.html")
    page, console = in_browser("report.html")
    assert console == []  # A request to the network would be blocked, and logged here.
    assert (
        page.count('class="chart js-plotly-plot"')
        == sum(len(each.content.chart_specs()) for each in mined.sections)
        >= 4
    )
    assert re.search("<title>(.*?)</title>", page)[1] == "Predicting &lt;b&gt;y"
    assert "<img src=x>" not in re.sub(r'data-unformatted="[^"]*"', "", page)
    assert "&lt;img src=x&gt;" in page


def test_a_result_with_no_chart_carries_no_script():
    kt.write(kt.baseline(kt.read("sample:golf")), "small.html")
    page = Path("small.html").read_text(encoding="utf-8")
    assert "the commonest class" in page
    assert "<script" not in page
