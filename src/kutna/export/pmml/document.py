"""The whole PMML document: raw inputs, the preparation, the learner and its outputs."""

from importlib.metadata import version
from pathlib import Path

from lxml import etree

from kutna.cluster.membership import CLUSTER
from kutna.core.files import replacing
from kutna.core.model import Fit
from kutna.core.pipeline import Pipeline, Transform
from kutna.core.predictor import PREDICTION, Predictor, Target, confidence_name
from kutna.export.pmml.fields import Fields, Sheet, typed
from kutna.export.pmml.learners import learner
from kutna.export.pmml.markup import Element, Expression, Field, call, element, expression, interval, schema
from kutna.export.pmml.steps import inexpressible, prepared, raw_sheet
from kutna.learn.linear.regression import LinearRegression
from kutna.learn.trees.boosting import Boosting
from kutna.prepare.normalize import Scaling
from kutna.validate.choice import Choice


def write_pmml(fit: Fit, path: Path) -> list[str]:
    """Write the file, and return sentences about what it leaves out."""
    sheet, final, label_steps = _unwrapped(fit.pipeline, raw_sheet(fit.intake))
    fields, state = sheet.fields, final.state
    label = state.target if isinstance(state, Predictor) else None
    target = fields.claim(label.name) if label else None
    model = learner(final, sheet, target)

    head = [schema(fields.inputs, target), _outputs(fields, label)]
    if label and not label.classes:
        head += _label_units(label_steps, state.offset if isinstance(state, Boosting) else 0.0, target)
    model[:1] = [*head, element("LocalTransformations", *fields.derived)]
    model.set("algorithmName", final.op)
    declared = list(fields.inputs.values())
    if label:
        classes = (element("Value", value=level) for level in label.classes)
        declared.append(element("DataField", *classes, name=target, **typed(bool(label.classes))))
    document = element(
        "PMML",
        element("Header", element("Application", name="Kutna", version=version("kutna"))),
        element("DataDictionary", *declared, numberOfFields=len(declared)),
        model,
        version="4.4",
    )
    with replacing(path) as draft, draft.open("wb") as file:
        etree.ElementTree(document).write(file, encoding="UTF-8", xml_declaration=True, pretty_print=True)
    has_interval = isinstance(state, LinearRegression) and state.interval
    return ["The file gives the prediction, but not its interval."] if has_interval else []


def _unwrapped(pipeline: Pipeline, sheet: Sheet, from_raw: bool = False) -> tuple[Sheet, Transform, list[Transform]]:
    """The learner, or the winner of a search; the columns that it is given; and the steps that changed its label."""
    sheet, state = prepared(sheet, pipeline.steps, from_raw), pipeline.state
    own = [step for step in pipeline.steps if step.spares and step.state and not step.state.only_fills_gaps]
    if not isinstance(state, Choice):
        return sheet, pipeline.final, own
    sheet, final, inner = _unwrapped(state.members[0].pipeline, sheet, state.members[0].from_raw)
    return sheet, final, inner if state.undoes_label_change else own + inner


def _label_units(steps: list[Transform], constant: float, target: Field | None) -> list[Element]:
    """What takes the learner's number, plus `constant`, back to the label's own units."""
    factor = 1.0
    for step in reversed(steps):
        if not isinstance(scaling := step.state, Scaling):
            raise inexpressible(step, f"to give {step.spares!r} in its own units")
        index = scaling.columns.index(step.spares)
        spread = scaling.spreads[index] or 1.0
        factor, constant = factor * spread, (constant - scaling.offset) * spread + scaling.centres[index]
    if (factor, constant) == (1, 0):
        return []
    return [element("Targets", element("Target", field=target, rescaleFactor=factor, rescaleConstant=constant))]


def _outputs(fields: Fields, label: Target | None) -> Element:
    """They are named as `apply` names its columns."""

    outputs = element("Output")

    def add(name: str, *value: Expression, words: bool = False, **attributes: str) -> Field:
        field, kind = fields.claim(name), typed(words) | {"feature": "transformedValue"} | attributes
        outputs.append(element("OutputField", *map(expression, value), name=field, **kind))
        return field

    if not (label and label.classes):
        add(PREDICTION if label else CLUSTER, words=not label, feature="predictedValue")
        return outputs
    confidences = [add(confidence_name(level), feature="probability", value=level) for level in label.classes]
    # Scorers break ties in their own ways, so the choice of the first best class is spelled out.
    best = add("best confidence", call("max", *confidences), isFinalResult="false")
    places = (call("if", call("lessThan", own, best), len(confidences), code) for code, own in enumerate(confidences))
    first = add("best class", call("min", *places), isFinalResult="false")
    add(PREDICTION, interval(first, range(len(confidences) - 1), label.classes), words=True)
    return outputs
