from support import table

from kutna.core.intake import Intake


def test_an_identifier_is_needed_but_its_values_are_not_kept():
    intake = Intake.of(table(order=[1, 2], shop=["a", "b"]), {"order", "shop"}, (), identifiers={"order", "shop"})
    assert [(column.needed, column.levels, column.span) for column in intake.columns] == [(True, None, None)] * 2
    assert intake.surprises(table(order=[900], shop=["z"])) == []
