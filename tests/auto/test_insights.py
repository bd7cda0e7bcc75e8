import numpy as np
from support import mixed, table

import kutna as kt


def parts(mined):
    return {section.title: section for section in mined.sections}


def test_a_useful_model_gets_all_four_parts_and_no_finding_is_said_twice():
    rows = mixed(400)
    mined = kt.mine(rows, drop="amount")
    sections = parts(mined)
    assert {"What goes with outcome", "Groups to act on", "How good it is", "Where it fails"} <= sections.keys()
    links = sections["What goes with outcome"]
    assert len(links.content.findings) == 1
    assert "not proof of cause" in links.content.findings[0]
    assert len(links.brief) == 1 + len(links.content.chart_specs()) > 1
    assert " x is " in links.brief[1]
    (misses,) = (
        table for each in mined.sections for title, table in each.content.tables.items() if "mistakes" in title
    )
    assert misses["x"].equals(rows["x"].gather(misses["row"] - 1))


def test_random_labels_get_one_sentence():
    *x, y = np.random.default_rng(1).normal(size=(4, 200))
    sections = parts(kt.mine(table(a=x[0], b=x[1], c=x[2], y=y > 0, label="y")))
    assert not {"Groups to act on", "Where it fails"} & sections.keys()
    assert sections["What goes with y"].content.findings[0].startswith("None of the 3 columns goes with 'y'")
