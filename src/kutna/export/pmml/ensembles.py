"""Models made of models: the winner of a search, a cut-off, and blends as a chain of PMML models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kutna.core.members import Member, as_predictor
from kutna.core.pipeline import Pipeline, Transform
from kutna.core.predictor import Predictor
from kutna.export.pmml.fields import Fields, Sheet, typed
from kutna.export.pmml.learners import Line, chained, learner, regression
from kutna.export.pmml.markup import Element, Expression, Field, call, element, expression, total
from kutna.export.pmml.steps import inexpressible, prepared
from kutna.learn.pooling import FLOOR
from kutna.learn.resampling import Bagging
from kutna.learn.trees.boosting import Boosting
from kutna.learn.voting import Vote
from kutna.prepare.normalize import Scaling
from kutna.validate.choice import Choice
from kutna.validate.threshold import Threshold


@dataclass(frozen=True)
class Scorer:
    """The PMML `model` for the step `final`. Its number, times `factor` and plus `constant`, is the prediction."""

    model: Element
    final: Transform
    factor: float = 1.0
    constant: float = 0.0
    cut_off: Threshold | None = None


class Outputs:
    """A model's `Output` element. Later models of a chain can read its fields."""

    def __init__(self, fields: Fields) -> None:
        self.element, self._fields = element("Output"), fields

    def add(self, name: str, *value: Expression, words: bool = False, shown: bool = False, **attributes: str) -> Field:
        field, kind = self._fields.claim(name), typed(words) | {"feature": "transformedValue"} | attributes
        hidden = None if shown else "false"
        made = element("OutputField", *map(expression, value), name=field, **kind, isFinalResult=hidden)
        self.element.append(made)
        return field

    def pick(self, confidences: Sequence[Field], cut_off: Threshold | None) -> Field:
        """The predicted class's code. Scorers break ties in their own ways, so taking the first is spelled out."""
        candidates, flagged = dict(enumerate(confidences)), None
        if cut_off and cut_off.positive in cut_off.target.classes:
            flagged = cut_off.target.classes.index(cut_off.positive)
            del candidates[flagged]
        best = self.add("best confidence", call("max", 0.0, *candidates.values()))
        places = (call("if", call("lessThan", own, best), len(confidences), code) for code, own in candidates.items())
        first = call("min", len(confidences), *places)
        if cut_off and flagged is not None:
            first = call("if", call("greaterOrEqual", confidences[flagged], cut_off.threshold), flagged, first)
        return self.add("best class", first)


def scorer(pipeline: Pipeline, sheet: Sheet, target: Field | None, from_raw: bool = False) -> Scorer:
    sheet, state = prepared(sheet, pipeline.steps, from_raw), pipeline.state
    made = _of_state(pipeline.final, sheet, target)
    if not isinstance(state, Predictor) or state.undoes_label_change:
        return made
    for step in reversed(pipeline.steps):
        if step.spares and step.state and not step.state.only_fills_gaps:
            made = _unscaled(made, step)
    return made


def _unscaled(made: Scorer, step: Transform) -> Scorer:
    """With the label in the units that it had above the step."""
    if not isinstance(scaling := step.state, Scaling):
        raise inexpressible(step, f"to give {step.spares!r} in its own units")
    index = scaling.columns.index(step.spares)
    spread = scaling.spreads[index] or 1.0
    constant = (made.constant - scaling.offset) * spread + scaling.centres[index]
    return replace(made, factor=made.factor * spread, constant=constant)


def _of_state(final: Transform, sheet: Sheet, target: Field | None) -> Scorer:
    def of_member(member: Member) -> Scorer:
        return scorer(member.pipeline, sheet, target, member.from_raw)

    match state := final.state:
        case Choice():
            return of_member(state.members[0])
        case Threshold():
            return replace(_of_state(replace(final, state=state.states[0]), sheet, target), cut_off=state)
        case Vote():
            return _blend(final, state, list(map(of_member, state.members)), sheet.fields, target)
        case Bagging():
            fits = [_of_state(replace(final, op=state.learner, state=each), sheet, target) for each in state.states]
            return _blend(final, state, fits, sheet.fields, target)
    constant = state.offset if isinstance(state, Boosting) and not state.target.classes else 0.0
    return Scorer(learner(final, sheet, target), final, constant=constant)


def _blend(
    final: Transform, state: Vote | Bagging, members: Sequence[Scorer], fields: Fields, target: Field | None
) -> Scorer:
    """Each member gives its outputs, and a regression sums them."""
    classes, vote = state.target.classes, state if isinstance(state, Vote) else None
    weights = vote.weights[vote.weights > 0].tolist() if vote else [1 / len(members)] * len(members)
    constant = vote.offset if vote else 0.0
    slopes: list[dict[Field, float]] = [{} for _ in range(len(classes) or 1)]
    for member, weight in zip(members, weights, strict=True):
        outputs = Outputs(fields)
        if classes:
            for own, say in zip(slopes, _says(member, classes, vote, outputs), strict=True):
                own[say] = weight
        else:
            slopes[0][outputs.add("member's prediction", feature="predictedValue")] = weight * member.factor
            constant += weight * member.constant
        member.model.insert(1, outputs.element)
    lines: list[Line] = [(constant, own) for own in slopes]
    last = regression(lines, classes, target, "softmax" if vote and vote.product else "simplemax")
    return Scorer(chained([*(member.model for member in members), last], target), final)


def _says(member: Scorer, classes: Sequence[str], vote: Vote | None, outputs: Outputs) -> list[Field]:
    """What a member adds to each class, before its weight. A class that it never met has no confidence."""
    met = as_predictor(member.final.state).target.classes
    confidences = [
        outputs.add(f"member's confidence({level})", feature="probability", value=level)
        if level in met
        else outputs.add(f"member's confidence({level})", 0.0)
        for level in classes
    ]
    if vote and vote.product:
        return [outputs.add("evidence", call("ln", total([own, FLOOR]))) for own in confidences]
    if vote and vote.majority:
        pick = outputs.pick(confidences, member.cut_off if met == tuple(classes) else None)
        return [outputs.add("vote", call("if", call("equal", pick, code), 1.0, 0.0)) for code in range(len(classes))]
    return confidences
