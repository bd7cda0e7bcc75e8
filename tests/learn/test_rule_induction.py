import numpy as np
from support import table

import kutna as kt


def test_recovers_planted_rules():
    random = np.random.default_rng(0)
    x, colour = random.integers(0, 10, 600), random.choice(["red", "green", "blue"], 600)
    y = np.where(((x > 6) & (colour == "red")) | (x < 1), "yes", "no")
    rows = table(label="y", x=x, colour=colour, noise=random.normal(size=600), y=y)
    model = kt.rule_induction(rows)
    terms = [set(rule.removeprefix("IF ").split(" THEN")[0].split(" AND ")) for rule in model.frame["rule"][:-1]]
    assert sorted(terms, key=len) == [{"x ≤ 0"}, {"x > 6", "colour = red"}]
    assert kt.apply(model, rows)["prediction"].to_list() == list(y)


def test_pruning_leaves_few_rules_on_noise():
    noise = kt.generate_data("uniform", rows=400, classes=[4, 1])
    assert kt.rule_induction(noise).metrics["rules"] <= 3 < kt.rule_induction(noise, grow_share=1).metrics["rules"]


def test_is_about_as_good_as_a_tree():
    wine = kt.read("sample:wine")
    rules, tree = (kt.cross_validate(fit(wine), 5).metrics["accuracy"] for fit in (kt.rule_induction, kt.decision_tree))
    assert rules > tree - 0.06
