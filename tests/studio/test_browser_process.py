"""Whole jobs, done in the browser as a user does them."""

import json
import subprocess
import sys

from playwright.sync_api import expect
from studio_support import step

import kutna as kt


def wine_csv():
    return kt.read("sample:wine").frame.write_csv()


def test_a_process_built_from_an_empty_canvas_gives_the_numbers_of_kutna_run(tab):
    page = tab.page
    tab.button("New process").click()
    tab.drop_file(tab.canvas, "cellar.csv", wine_csv())
    tab.expect_states(read="done")
    tab.field("Label").click()
    page.get_by_role("option", name="cultivar").click()

    tab.canvas.dblclick(position={"x": 290, "y": 210})
    tab.pick("normalise")
    tab.drag(tab.port("read", "source"), tab.port("normalize", "target"))
    x, y = tab.middle(tab.step("normalize"))
    tab.drag(tab.port("normalize", "source"), (x + 170, y))
    tab.pick("tree")
    page.keyboard.press("a")
    tab.pick("cross val")
    tab.run(until="cross_validate")
    first = tab.step("cross_validate").locator(".caption p").inner_text()

    tab.select("decision_tree")
    tab.field("Max depth").fill("1")
    tab.expect_states(read="done", normalize="done", decision_tree="stale", cross_validate="stale")
    tab.run(until="cross_validate")
    assert tab.step("cross_validate").locator(".caption p").inner_text() != first
    tab.button("Undo").click()
    expect(tab.field("Max depth")).to_have_value("")

    tab.select("cross_validate")
    tab.field("Folds").fill("50")
    tab.field("Repeats").fill("100")
    tab.button("Run").click()
    tab.expect_states(cross_validate="running")
    tab.button("Cancel").click()
    expect(tab.button("Run")).to_be_visible()
    expect(tab.step("cross_validate")).not_to_have_attribute("data-state", "done")
    tab.button("Undo").click()
    tab.button("Undo").click()

    page.reload()
    assert tab.saved()["steps"] == {
        "read": {"op": "read", "source": "cellar.csv", "label": "cultivar"},
        "normalize": {"op": "normalize", "from": "read"},
        "decision_tree": {"op": "decision_tree", "from": "normalize"},
        "cross_validate": {"op": "cross_validate", "from": "decision_tree"},
    }
    tab.run(until="cross_validate")
    expect(tab.step("cross_validate").locator(".caption p")).to_have_text(first)
    printed = subprocess.run(
        [sys.executable, "-m", "kutna", "run", tab.file, "--json"], capture_output=True, check=True
    )
    score = json.loads(printed.stdout)["cross_validate"]
    assert first == f"accuracy {score['metrics']['accuracy']:.4g}"
    expect(page.get_by_role("region", name="Results")).to_contain_text(score["findings"][0])


def test_a_dropped_file_is_previewed_corrected_and_mined(tab):
    page = tab.page
    rows = [f"{n % 7};{n % 3};{n * 37 % 101},5;{'yes' if n * 37 % 101 > 50 else 'no'}" for n in range(120)]
    tab.drop_file(page.locator(".drop-zone"), "shop.csv", "\n".join(["zip;shelf;price;sold", *rows]))
    expect(tab.field("Type of price")).to_have_value("real")
    expect(tab.field("Delimiter")).to_have_attribute("placeholder", ";")

    tab.field("Delimiter").fill("none")
    expect(tab.field("Type of zip;shelf;price;sold")).to_be_visible()
    tab.button("Reset Delimiter").click()
    tab.field("Tick zip").click()
    tab.field("Tick shelf").click(modifiers=["Shift"])
    tab.field("Type of the ticked columns").select_option("nominal")
    page.get_by_label("What do you want to predict?").select_option("sold")
    page.reload()
    expect(tab.field("Role of sold")).to_have_value("label")

    tab.button("Mine").click()
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("price")
    tab.button("Show the process").click()
    [source] = [entry for entry in tab.saved()["steps"].values() if entry["op"] == "read"]
    assert (source["label"], source["types"]) == ("sold", {"zip": "nominal", "shelf": "nominal"})
    expect(page.locator("[data-step]")).to_have_count(len(tab.saved()["steps"]))
    page.get_by_role("link", name="Kutna").click()
    page.get_by_role("listitem").filter(has_text="shop-mined").get_by_role("link", name="Report").click()
    expect(page.get_by_role("dialog")).to_contain_text("shop-mined/report.html")


def test_an_example_opens_without_running_and_becomes_a_recent_process(tab, studio):
    tab.page.locator(".examples button").first.click()
    tab.field("Process name").fill("my first")
    tab.page.keyboard.press("Enter")
    expect(tab.field("Process name")).to_have_attribute("title", "my first.yaml")
    assert set(studio.states({"path": "my first.yaml"}).values()) == {"stale"}
    tab.page.get_by_role("link", name="Kutna").click()
    expect(tab.field("Recent processes")).to_contain_text("my first.yaml")


def test_steps_show_their_states_and_run_only_as_far_as_asked(tab, studio):
    (studio.folder / "states.csv").write_text("a,b\n1,2\n3,4\n")
    tab.open(
        studio.create(
            step("data", "read", source="states.csv"),
            step("kept", "filter", "data", where="weight > 1"),
            step("mixed", "shuffle", "kept"),
            step("unset", "sort", "data"),
        )
    )
    tab.select("data")
    tab.page.keyboard.press("r")
    tab.expect_states(data="done", kept="new", unset="invalid")
    tab.button("Run").click()
    tab.expect_states(kept="failed", mixed="waiting")
    expect(tab.step("kept")).to_contain_text("weight")

    tab.select("kept")
    tab.page.keyboard.press("b")
    tab.run(until="mixed")
    expect(tab.step("mixed")).to_contain_text("2 rows")
    (studio.folder / "states.csv").write_text("a,b\n1,2\n3,4\n5,6\n")
    tab.expect_states(data="stale", kept="bypassed", mixed="stale")


def test_markup_in_names_notes_and_messages_stays_text(tab, studio):
    markup = "<img src=x onerror=alert(1)>"
    (studio.folder / "markup.csv").write_text(f"a,b,{markup}\n1,2,{markup}\n2,3,x\n")
    steps = [step(markup, "read", source="markup.csv"), step("__proto__", "sort", markup, by="<b>c</b>")]
    tab.open(studio.ask("POST", "processes", {"document": {"steps": steps, "notes": [{"text": markup, "y": 200}]}}))
    tab.run(until=markup)
    expect(tab.step("__proto__")).to_contain_text("<b>c</b>")
    tab.field("By").click()
    expect(tab.page.get_by_role("listbox")).to_contain_text(markup)
    tab.page.get_by_role("tab", name="YAML").click()
    expect(tab.field("The process as YAML")).to_contain_text(markup)
    expect(tab.page.locator(".note")).to_have_text(markup)
    expect(tab.page.locator(".workbench :is(img, b)")).to_have_count(0)
