import datetime as dt

from kutna.core.settings import Setting, Value


def test_a_date_becomes_text_as_yaml_reads_one_without_quotes():
    assert Setting("value", dict[str, Value], None).validate({"day": dt.date(2024, 1, 31)}) == {"day": "2024-01-31"}
