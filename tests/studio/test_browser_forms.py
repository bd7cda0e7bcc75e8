"""The forms, against every shape of setting that any operator has."""

import json
import re

from playwright.sync_api import expect
from studio_support import step

from kutna.core.operator import operators

FORMS = {"array": "A list", "object": "Values by name"}


def options_of(schema):
    nested = [option for each in schema.get("anyOf", []) for option in options_of(each)]
    return [option for option in nested or [schema] if option.get("type") != "null"]


def example(option, default=None):
    """A value that fits the option."""
    kind = option.get("type", "string")
    if kind == "array":
        return [example(options_of(option["items"])[0])] * max(2, option.get("minItems", 0))
    if kind == "object":
        return {"a": example(options_of(option["additionalProperties"])[-1])}
    if kind in ("integer", "number"):
        return option.get("minimum", option.get("exclusiveMinimum", 0)) + (1 if kind == "integer" else 0.25)
    if "enum" in option:
        return next((choice for choice in option["enum"] if choice != default), default)
    return not default if kind == "boolean" else option.get("const", "x")


def enter(editor, value):
    """Give a value to its editor as a user would, knowing only what kind of value it is."""
    form = FORMS.get({list: "array", dict: "object"}.get(type(value)), "One value")
    if (button := editor.locator(f'> .forms [aria-label="{form}"]')).count():
        button.click()
    control = editor.locator("> .control")
    if isinstance(value, dict):
        control.locator(".add").click()
        [(name, given)] = value.items()
        control.locator(".row > .control input").fill(name)
        enter(control.locator(".row > .value"), given)
        return
    field = control.locator("input, textarea, select, .switch")
    tag, in_chips = field.evaluate("e => [e.localName, !!e.closest('.chips')]")
    texts = [
        each if isinstance(each, str) else json.dumps(each) for each in (value if isinstance(value, list) else [value])
    ]
    if tag == "button":
        field.click()
    elif tag == "select":
        field.select_option(
            label={"true": "yes", "false": "no"}.get(texts[0], texts[0] if len(texts[0]) > 1 else f"“{texts[0]}”")
        )
    else:
        for text in texts if in_chips else [", ".join(texts)]:
            field.fill(text)
            field.blur()


def test_every_shape_of_setting_can_be_set_in_each_of_its_forms(tab, studio):
    shapes = {}
    for operator in operators().values():
        for setting in operator.settings.values():
            shape = re.findall(r'"(?:type|format)": "\w+"|"enum"|"items"', json.dumps(setting.schema, sort_keys=True))
            shapes.setdefault(frozenset(shape), (operator.name, setting))
    assert len(shapes) > 25
    for op in dict.fromkeys(op for op, _ in shapes.values()):
        tab.open(studio.create(step("it", op)))
        tab.page.keyboard.press("ArrowRight")
        for setting in (setting for owner, setting in shapes.values() if owner == op):
            field = tab.page.locator(f'[data-setting="{setting.name}"]')
            for option in options_of(setting.schema):
                while (undoing := field.locator("> .name button, .chip button")).count():
                    undoing.first.click()
                value = example(option, setting.schema.get("default"))
                enter(field.locator("> .value"), value)
                assert tab.saved()["steps"]["it"].get(setting.name) == value, f"{op}.{setting.name}"


def test_forms_offer_the_real_columns_and_addresses(tab, studio):
    page = tab.page
    steps = [step("golf", "read", source="sample:golf"), step("kept", "filter", "golf"), step("few", "select", "kept")]
    tab.open(studio.create(*steps, step("tree", "decision_tree", "few"), step("tuned", "tune", "tree")))
    tab.run(until="golf")

    tab.select("kept")
    tab.field("Where").press_sequentially("80 > hum")
    page.get_by_role("option", name="humidity").click()
    tab.select("few")
    tab.field("Columns").click()
    for name in ("outlook", "numeric"):
        page.get_by_role("option", name=name).click()
    tab.select("tuned")
    tab.button("Add to Grid").click()
    tab.field("Grid, name 1").fill("depth")
    page.get_by_role("option", name="tree.max_depth").click()
    tab.field("Grid, value 1").press_sequentially("2\nnull\n")
    tab.field("Folds").fill("1")
    expect(page.locator(".fault")).to_have_text("Give a whole number, at least 2.")
    tab.expect_states(tuned="invalid")

    saved = tab.saved()["steps"]
    assert (saved["kept"]["where"], saved["few"]["columns"]) == ("80 > humidity", ["outlook", "numeric"])
    assert saved["tuned"]["grid"] == {"tree.max_depth": [2, None]}


def test_no_part_of_a_typed_password_reaches_the_file(tab, studio):
    tab.open(studio.create(step("rows", "read_sql")))
    tab.select("rows")
    tab.field("URL").fill("postgresql://ann:hunter")
    assert "url" not in tab.saved()["steps"]["rows"]
    tab.field("URL").fill("postgresql://ann:hunter2@localhost/shop")
    tab.field("URL").press("Enter")
    assert "localhost/shop" in tab.saved()["steps"]["rows"]["url"]
    assert "hunter" not in tab.file.read_text()
