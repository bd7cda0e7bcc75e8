from support import table

import kutna as kt

CONTRACT = {"merge_rare": lambda rows: kt.merge_rare(rows, "colour", min_rows=25)}


def test_rare_and_unseen_categories_become_one_and_gaps_stay():
    rows = table(x=["a", "a", "other", "other", "b", "c", None], y=list("ppqqpqp"), label="y")
    merged = kt.merge_rare(rows, "x", min_rows=2)
    assert merged["x"].to_list() == ["a", "a", "other", "other", "other_2", "other_2", None]
    assert merged.metrics == {"merged": 2, "rows": 2, "kept": 2}
    model = kt.baseline(merged)
    assert model.pipeline.prepare(table(x=["new", "a"]))["x"].to_list() == ["other_2", "a"]
