"""What every search shares: the score that it goes by, and putting its winner where the model was used."""

from dataclasses import replace
from typing import Any

from kutna.process.rapidminer.call import Call, Ports
from kutna.process.rapidminer.classes.scoring import CRITERIA
from kutna.process.rapidminer.values import Fitted, Score

# A search is repeated inside its validation only if that takes no more fits than this.
_MOST_NESTED_FITS = 1500


def score_and_model(call: Call, sinks: Ports) -> tuple[Score, Fitted] | None:
    score = sinks.get("performance") or next((each for each in sinks.values() if isinstance(each, Score)), None)
    return (score, score.model) if isinstance(score, Score) and score.model else None


def judging_of(call: Call, score: Score) -> dict[str, Any]:
    """The settings with which a search goes by the same metric and folds as the score."""
    if score.metric and score.metric not in CRITERIA.values():
        call.remark("setting", f"The criterion {score.metric} is not honoured: the search goes by accuracy or RMSE.")
    metric = score.metric if score.metric in CRITERIA.values() else None
    step = call.graph.step_of(score.ref)
    folds = step.settings.get("folds", 10 if step.op == "cross_validate" else 5)
    return {"metric": metric, "positive": score.positive, "folds": folds}


def in_place_of(call: Call, score: Score, model: Fitted, chosen: Fitted, fits: int) -> Score:
    """Put the outcome of a search where its model was used, so that no score is of the rows that made the choice."""
    graph = call.graph
    is_validation = graph.step_of(score.ref).op != "performance"
    too_long = is_validation and fits * graph.step_of(score.ref).settings.get("folds", 10) > _MOST_NESTED_FITS
    above = graph.above(chosen.ref)
    moved = {model.ref}
    for name, step in list(graph.steps.items()):
        if name not in above and any(ref.partition(".")[0] in moved for ref in step.inputs):
            # It goes to the end, so that every step still comes after those that it reads.
            moved.add(name)
            inputs = tuple(chosen.ref if ref == model.ref else ref for ref in step.inputs)
            graph.steps[name] = replace(
                graph.steps.pop(name), inputs=inputs, spare=step.spare or (too_long and name == score.ref)
            )
    if too_long:
        call.remark(
            "leak",
            "Its score is the winner's, which is optimistic, as in RapidMiner. "
            "Cross-validate this step for an honest one.",
        )
        return replace(score, ref=chosen.ref, model=chosen)
    how = "repeats the whole search in each fold" if is_validation else "chooses by cross-validating the training rows"
    call.remark(
        "leak",
        f"RapidMiner reported the best of all its tries on the same test rows. Kutna {how}, so its score may be lower.",
    )
    return replace(score, model=chosen)
