import html
import re
from pathlib import Path

import numpy as np
import polars as pl
from support import in_browser, mixed, mixed_frame

import kutna as kt
from kutna.report.html import write_report
from kutna.report.sections import Report, Section
from kutna.report.steps import outcome_steps, step_sections

SCRIPT = "</script><script>document.title='ran'</script><img src=x>"
# What Plotly would take for a link, a style, a template and a formula.
PSEUDO = "<a href=y>a</a><b>%{x}$x$"


def test_every_chart_draws_with_no_console_error_and_users_markup_stays_text():
    frame = mixed_frame(400).with_columns(
        pl.col("outcome").replace("yes", SCRIPT), pl.col("colour").replace("red", PSEUDO)
    )
    frame = frame.drop("amount").rename({"x": SCRIPT, "colour": PSEUDO, "outcome": "<b>y"})
    mined = kt.mine(frame, label="<b>y")
    many = kt.read(
        frame.with_columns(kind=pl.when(pl.col(SCRIPT) > 1).then(pl.lit(SCRIPT)).otherwise(PSEUDO)), label="kind"
    )
    others = [kt.breakdown(many), kt.subgroups(many), kt.describe(many)]
    sections = [
        *mined.sections,
        *(Section(SCRIPT, each, {SCRIPT: SCRIPT}, {SCRIPT: SCRIPT}, notes=[SCRIPT]) for each in others),
    ]
    write_report(mined.title, SCRIPT, sections, Path("report.html"))

    page, console = in_browser("report.html")
    assert console == []  # A request to the network would be blocked, and logged here.
    assert "default-src 'none'" in page
    assert re.search("<title>(.*?)</title>", page)[1] == "Predicting &lt;b&gt;y"
    body = re.sub(
        r'<script type="application/json">.*?</script>|data-unformatted="[^"]*"',
        "",
        page.split("<main>")[1].split("</main>")[0],
    )
    charts = body.split("<figure")[1:]
    assert len(charts) == sum(len(each.content.chart_specs()) for each in sections) >= 10
    assert all(re.search(r'class="(point|js-line|hm)"', chart.split("</figure>")[0]) for chart in charts)
    assert not re.search(r"<(img|a|b|script)\b|font-weight:\s*bold", body)
    drawn = {html.unescape(text) for text in re.findall(r"<text[^>]*>([^<]*)", body)}
    assert PSEUDO in drawn
    assert f"rows where {SCRIPT} is" in html.unescape("".join(re.findall("<figcaption>.*?</figcaption>", body)))


def test_a_result_with_no_chart_carries_no_script():
    kt.write(kt.baseline(kt.read("sample:golf")), "small.html")
    page = Path("small.html").read_text(encoding="utf-8")
    assert "the commonest class" in page
    assert "<script" not in page


def test_a_process_leads_with_its_score_and_leaves_out_what_only_serves_another_step():
    rows = kt.replace_missing(kt.select(mixed(), drop="day"))
    model = kt.vote(kt.baseline(rows), kt.naive_bayes(rows))
    ends = [kt.write(rows, "filled.csv"), kt.cross_validate(model, folds=2, seed=7)]
    process = kt.Process.ending_in(end.step for end in ends)
    results = kt.run(process)
    assert outcome_steps(process, results) == ["cross_validate", "vote", "replace_missing"]
    score, *_, changed, steps, repeating = step_sections(process, results, {"Again": "kutna run"}, None)
    assert score.figures["of predictions are right"] == f"{ends[1].metrics['accuracy']:.0%}"
    assert changed.content.findings[-1] == f"write: {' '.join(ends[0].findings)}"
    assert steps.is_appendix
    assert steps.content.frame["settings"][-1] == "folds: 2, seed: 7"
    assert "the seeds 0 and 7" in repeating.content.findings[0]
    assert f"NumPy {np.__version__}" in repeating.content.findings[1]


def test_a_terminal_and_a_notebook_show_the_sections_but_not_the_appendix():
    report = Report()
    report.title, report.sections = (
        "<i>Title\x1b",
        [
            Section("Answer", kt.Result(findings=["[bold]All is well."]), {"found": "9%"}),
            Section("Links", kt.Result(findings=["Long."]), brief=[f"Line {n}." for n in range(9)]),
            Section("Columns", kt.Result(findings=["Hidden."]), is_appendix=True),
        ],
    )
    text, page = repr(report), report._repr_html_()
    assert text.startswith("<i>Title\n\nAnswer\n- [bold]All is well.\n\nLinks\n- Line 0.")
    assert text.endswith("- Line 5.\n- 3 more such lines are in the report.")
    assert all(part in page for part in ("&lt;i&gt;Title", "9%", "Long."))
    assert "Hidden" not in text + page
