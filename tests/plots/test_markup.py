"""Names and values stay text, in the specification and in a real browser."""

import json
import re
from html import unescape
from pathlib import Path

import polars as pl
from plotly.offline import get_plotlyjs
from support import in_browser

import kutna as kt

MARKUP = "<b>$x$%{y}&lt;"
X, Y, Z, KIND, OTHER, ID = (letter + MARKUP for letter in "XYZKOI")
# Draws each chart, hovers over its first point, and reports all the text that the page then shows.
PAGE = """<meta charset="utf-8"><body><script src="plotly.js"></script><script src="charts.js"></script><script>
(async () => {
  const seen = [];
  for (const chart of charts) {
    const plot = document.body.appendChild(document.createElement("div"));
    await Plotly.newPlot(plot, chart.data, chart.layout);
    if (chart.layout.xaxis) Plotly.Fx.hover(plot, [{curveNumber: 0, pointNumber: chart.data[0].z ? [0, 0] : 0}]);
    seen.push([...plot.querySelectorAll("text")].map(text => text.textContent));
  }
  document.body.textContent = JSON.stringify(seen);
})();
</script>"""


def flat_charts():
    columns = {X: [1.0, 2, 3], Y: [3.0, 1, 2], Z: [2.0, 3, 1]}
    names = {name: [name[0].lower() + MARKUP, "b", "c"] for name in (KIND, OTHER, ID)}
    rows = kt.read(pl.DataFrame(columns | names), roles={ID: "id"}, label=KIND)
    results = [
        kt.plot_scatter(rows, size=Z, shape=OTHER),
        kt.plot_scatter(rows, X, OTHER, color=Y),
        kt.plot_scatter_matrix(rows),
        kt.plot_line(rows, OTHER, [X, Y]),
        kt.plot_bar(rows, OTHER, X, color=KIND),
        kt.plot_pie(rows, OTHER, X),
        kt.plot_polar(rows),
        kt.plot_polar(rows, X, Y),
        kt.plot_histogram(rows, X, color=KIND),
        kt.plot_box(rows, X, by=OTHER),
        kt.plot_parallel(rows, [X, OTHER]),
        kt.plot_heatmap(rows, KIND, OTHER, X),
        kt.plot_network(rows, KIND, OTHER, X, directed=True),
    ]
    return rows, [chart for result in results for chart in result.chart_specs()]


def test_the_axes_of_a_scene_have_neither_entities_nor_tags():
    scene = kt.plot_scatter_3d(flat_charts()[0]).chart_specs()[0]["layout"]["scene"]
    assert scene["xaxis"]["title"]["text"] == X.replace("<", "<\N{ZERO WIDTH SPACE}")


def test_no_specification_holds_raw_markup():
    rows, charts = flat_charts()
    solid = [kt.plot_scatter_3d(rows, z=OTHER), kt.plot_bar(rows, OTHER, X, color=KIND, mode="3d")]
    for chart in (*charts, *(result.chart_specs()[0] for result in solid)):
        assert not re.search(r"[A-Za-z]<b>", json.dumps(chart))
        assert "$" not in json.dumps(chart["data"])


def test_a_browser_shows_markup_as_it_was_typed():
    charts = flat_charts()[1]
    Path("plotly.js").write_text(get_plotlyjs(), encoding="utf-8")
    Path("charts.js").write_text(f"const charts = {json.dumps(charts)};", encoding="utf-8")
    Path("page.html").write_text(PAGE, encoding="utf-8")
    page, _ = in_browser("page.html")
    seen = json.loads(unescape(re.search(r"<body>(.*)</body>", page, re.DOTALL)[1]))
    assert len(seen) == len(charts)
    for texts in seen:
        shown = " ".join(texts)
        assert MARKUP in shown
        assert not re.search(r"[<>$&{]", shown.replace(MARKUP, "")), shown
