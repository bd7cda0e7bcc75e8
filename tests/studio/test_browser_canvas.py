"""The canvas's gestures and keys, judged by what they save."""

import pytest
from playwright.sync_api import expect
from studio_support import step


@pytest.fixture
def chain(tab, studio):
    """A tab on `data → tree`, with two loose steps below."""
    places = [(0, 0), (336, 0), (168, 160), (336, 160)]
    steps = [step("data", "read", source="sample:golf"), step("tree", "decision_tree", "data")]
    steps += [step("scaled", "normalize"), step("scored", "apply")]
    tab.open(
        studio.create(*(each | {"position": {"x": x, "y": y}} for each, (x, y) in zip(steps, places, strict=True)))
    )
    return tab


def wiring(tab):
    return {name: entry["from"] for name, entry in tab.saved()["steps"].items() if "from" in entry}


def test_ports_take_only_what_fits(chain):
    chain.drag(chain.port("data", "source"), chain.port("scored", "target", 0), release=False)
    expect(chain.port("scored", "target", 0)).to_have_attribute("data-fits", "false")
    expect(chain.port("scored", "target", 1)).to_have_attribute("data-fits", "true")
    chain.page.mouse.up()
    expect(chain.page.locator(".toast")).to_contain_text("scored needs a model here, and data gives a table")
    assert wiring(chain) == {"tree": "data"}

    chain.drag(chain.port("data", "source"), chain.step("scored"))
    assert wiring(chain)["scored"] == [None, "data"]
    chain.drag(chain.port("scored", "target", 0), chain.port("tree", "source"))
    assert wiring(chain)["scored"] == ["tree", "data"]


def test_a_wire_dropped_on_the_canvas_offers_the_steps_that_fit(chain):
    x, y = chain.middle(chain.step("tree"))
    chain.drag(chain.port("tree", "source"), (x + 170, y))
    expect(chain.page.get_by_role("option", name="Normalize")).to_have_count(0)
    chain.page.get_by_role("option", name="Holdout").click()
    assert wiring(chain)["holdout"] == "tree"


def test_a_step_dropped_on_a_wire_is_inserted_and_deleting_it_heals_the_wire(chain):
    chain.drag(chain.step("scaled"), chain.wire("data", "tree"))
    assert wiring(chain) == {"scaled": "data", "tree": "scaled"}
    chain.page.keyboard.press("Delete")
    assert wiring(chain) == {"tree": "data"}

    chain.page.get_by_role("navigation").get_by_role("textbox").fill("split")
    chain.drag(chain.button("Split"), chain.wire("data", "tree"))
    expect(chain.step("split")).to_be_visible()
    assert wiring(chain) == {"split": "data", "tree": "split.train"}


def test_a_wire_can_be_removed_and_every_edit_undone_and_redone(chain):
    before = chain.saved()
    chain.page.mouse.move(*chain.middle(chain.wire("data", "tree")))
    chain.button("Remove the wire").click()
    assert wiring(chain) == {}
    x, y = chain.middle(chain.step("data"))
    chain.drag((x, y), (x + 4, y + 80))
    chain.page.keyboard.press("t")
    after = chain.saved()
    assert len({x for x, _ in after["layout"].values()}) == 1
    for key, wanted in (("Control+z", before), ("Control+Shift+z", after)):
        for _ in range(3):
            chain.page.keyboard.press(key)
        assert chain.saved() == wanted


def test_copied_steps_keep_their_wires_also_in_another_process(chain, studio):
    chain.select("data")
    chain.step("tree").click(modifiers=["Control"])
    chain.page.keyboard.press("Control+c")
    chain.page.keyboard.press("Control+v")
    expect(chain.step("tree_2")).to_be_visible()
    assert wiring(chain) == {"tree": "data", "tree_2": "data_2"}

    chain.open(studio.create())
    chain.page.keyboard.press("Control+v")
    expect(chain.step("tree")).to_be_visible()
    assert chain.saved()["steps"]["data"] == {"op": "read", "source": "sample:golf"}


def test_a_process_can_be_made_with_the_keyboard_alone(tab, studio):
    tab.open(studio.create())
    keys = tab.page.keyboard
    keys.press("a")
    tab.pick("read")
    keys.press("Enter")
    keys.type("sample:golf\n")
    keys.press("Escape")
    keys.press("a")
    tab.pick("shuffle")
    keys.press("ArrowLeft")
    keys.press("F2")
    keys.type("golf\n")
    keys.press("Control+Enter")
    tab.expect_states(golf="done", shuffle="done")
    assert tab.saved()["steps"] == {
        "golf": {"op": "read", "source": "sample:golf"},
        "shuffle": {"op": "shuffle", "from": "golf"},
    }


def test_notes_the_theme_and_the_code_views_follow_edits_and_outlast_a_reload(chain):
    page = chain.page
    chain.button("Add a note").click()
    expect(chain.field("Note")).to_be_focused()
    page.keyboard.type("Ask about b")
    chain.button("Dark theme").click()
    for name in ("scaled", "scored"):
        chain.step(name).click(button="right")
        page.get_by_role("menuitem", name="Delete").click()
    page.get_by_role("tab", name="Python").click()
    expect(chain.field("The process as Python")).to_contain_text("tree = kt.decision_tree(data)")
    page.get_by_role("tab", name="YAML").click()
    chain.step("tree").click()
    page.keyboard.press("b")
    expect(chain.field("The process as YAML")).to_contain_text("bypass: true")

    page.reload()
    expect(page.locator(".note")).to_have_text("Ask about b")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_an_unsupported_rapidminer_operator_is_a_placeholder_that_can_be_replaced(tab):
    rmp = """<process version="9.10.001"><operator activated="true" class="process" name="Process"><process>
      <operator activated="true" class="generate_data" name="Data" x="45" y="34"/>
      <operator activated="true" class="acme:polish" name="Polish" x="179" y="34"/>
      <connect from_op="Data" from_port="output" to_op="Polish" to_port="example set input"/>
      <connect from_op="Polish" from_port="example set output" to_port="result 1"/>
    </process></operator></process>"""
    tab.drop_file(tab.page.locator(".drop-zone"), "old.rmp", rmp)
    expect(tab.page.get_by_role("dialog")).to_contain_text("Polish")
    tab.button("Show the process").click()
    tab.page.locator('[data-state="placeholder"] .tile').click()
    expect(tab.page.locator(".placeholder")).to_contain_text("Kutna has no such operator")
    tab.button("Replace it…").click()
    tab.pick("shuffle")
    name = tab.field("Step name").input_value()
    tab.run(until=name)
    assert tab.file.name == "old.yaml"
