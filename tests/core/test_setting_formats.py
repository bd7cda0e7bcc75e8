"""A setting's schema says what its texts stand for, at the place in the value where they occur."""

from kutna.core.operator import find_operator


def schema(op, setting):
    return find_operator(op).settings[setting].schema


def test_a_schema_gives_the_format_of_whole_values():
    assert schema("read", "source") == {"format": "path"}
    assert schema("read_sql", "url")["format"] == "database"
    assert schema("filter", "where") == {"type": "string", "format": "formula"}
    assert schema("sort", "by")["format"] == "columns"
    assert schema("tune", "grid")["format"] == "addresses"


def test_a_schema_tells_a_mappings_keys_from_its_values():
    assert schema("set_role", "roles")["propertyNames"] == {"format": "column"}
    formulas = schema("derive", "formulas")
    assert "propertyNames" not in formulas
    assert formulas["additionalProperties"]["format"] == "formula"
