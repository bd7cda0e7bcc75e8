"""The results pane, in a real browser."""

import re

import polars as pl
from playwright.sync_api import expect
from studio_support import step

import kutna as kt

MARKUP = "<img src=x onerror=alert(1)>"
IRIS = kt.read("sample:iris").frame


def pane_of(tab):
    return tab.page.get_by_role("region", name="Results", exact=True)


def show(tab, view):
    pane_of(tab).get_by_role("tab", name=view).click()


def row(grid, place):
    return grid.locator(f'[aria-rowindex="{place + 1}"]').get_by_role("gridcell")


def test_the_grid_scrolls_and_sorts_a_million_rows(studio, tab):
    n = pl.int_range(1_000_000)
    pl.select(n=n, rest=n * 7 % 1000, **{MARKUP: pl.lit(MARKUP)}).write_parquet(studio.folder / "million.parquet")
    tab.open(studio.create(step("rows", "read", source="million.parquet")))
    tab.run(until="rows")
    tab.select("rows")
    pane = pane_of(tab)
    expect(row(pane, 2)).to_have_text(["1", "7", MARKUP])
    pane.locator(".grid").press("End")
    expect(row(pane, 1_000_000)).to_have_text(["999,999", "993", MARKUP])
    assert pane.get_by_role("row").count() < 30

    pane.locator(".grid").hover()
    tab.page.mouse.wheel(0, -25 * 50)
    expect(row(pane, 1_000_000 - 50).first).to_have_text("999,949")
    for first in (["0", "0", MARKUP], ["857", "999", MARKUP]):
        pane.get_by_title("Sort by rest").click()
        expect(row(pane, 1)).to_have_text(first)


def test_a_cell_of_the_confusion_matrix_shows_its_rows(studio, tab):
    steps = step("iris", "read", source="sample:iris"), step("bayes", "naive_bayes", "iris")
    process = studio.create(*steps, step("score", "cross_validate", "bayes"))
    tab.open(process)
    tab.run(until="score")
    tab.select("score")
    score, pane = kt.run(studio.folder / process["path"])["score"], pane_of(tab)
    expect(pane.get_by_text(score.findings[0])).to_be_visible()

    mistakes = score.predictions.frame.filter(species="virginica", prediction="versicolor")
    plot = pane.locator(".nsewdrag")
    box = plot.bounding_box()
    plot.click(position={"x": box["width"] * 5 / 6, "y": box["height"] / 2}, force=True)
    selected = pane.get_by_label("Selected rows", exact=True)
    expect(selected).to_contain_text(f"{len(mistakes)} rows selected")
    tab.button("Download the selected rows").click()
    with tab.page.expect_download() as download:
        tab.page.get_by_role("button", name="Table as Parquet").click()
    assert pl.read_parquet(download.value.path()).equals(mistakes)

    tab.button("Clear the selection").click()
    tab.field("Folds").fill("5")
    tab.field("Folds").press("Enter")
    expect(pane.get_by_text(re.compile("From an earlier run|Over 5 folds")).first).to_be_visible()


def test_a_chart_is_built_selected_from_and_kept_as_a_step(studio, tab):
    tab.open(studio.create(step("iris", "read", source="sample:iris")))
    tab.run(until="iris")
    tab.select("iris")
    pane = pane_of(tab)
    show(tab, "Statistics")
    expect(row(pane, 1).nth(6)).to_have_text(f"{IRIS['sepal_length'].mean():.3f}")

    show(tab, "Chart builder")
    pane.get_by_label("X", exact=True).fill("petal_length")
    tab.page.keyboard.press("Enter")
    expect(pane.locator(".xtitle")).to_have_text("petal_length")
    # The short petals, which are those of one species, lie in the first third of the axis.
    box = pane.locator(".nsewdrag").bounding_box()
    tab.drag((box["x"] + box["width"] * 0.27, box["y"] + box["height"] - 1), (box["x"] + 1, box["y"] + 1))
    selected = pane.get_by_label("Selected rows", exact=True)
    expect(selected).to_contain_text(f"{(IRIS['petal_length'] < 2.5).sum()} rows selected")
    tab.button("Clear the selection").click()

    tab.button("Add as a step").click()
    tab.expect_states(plot_scatter="done")
    assert tab.saved()["steps"]["plot_scatter"] == {"op": "plot_scatter", "from": "iris", "x": "petal_length"}


def test_a_page_from_the_folder_cannot_use_the_api(studio, tab):
    (studio.folder / "curious.html").write_text(
        "<script>fetch('/api/home').then(() => 'let in', () => 'refused').then((word) => document.write(word))</script>"
    )
    with tab.page.context.browser.new_context(storage_state=tab.page.context.storage_state()) as context:
        page = context.new_page()
        page.goto(f"{tab.home}api/report?path=curious.html")
        expect(page.locator("body")).to_have_text("refused")
