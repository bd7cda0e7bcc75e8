"""The whole PMML document: raw inputs, the preparation, the learner and its outputs."""

from functools import partial
from importlib.metadata import version
from pathlib import Path

from lxml import etree

from kutna.cluster.membership import CLUSTER
from kutna.core.files import replacing
from kutna.core.model import Fit
from kutna.core.predictor import PREDICTION, Predictor, Target, confidence_name
from kutna.export.pmml.ensembles import Outputs, scorer
from kutna.export.pmml.fields import Fields, typed
from kutna.export.pmml.markup import Element, element, interval, schema
from kutna.export.pmml.steps import raw_sheet
from kutna.learn.linear.regression import LinearRegression
from kutna.validate.threshold import Threshold


def write_pmml(fit: Fit, path: Path) -> list[str]:
    """Write the file, and return sentences about what it leaves out."""
    sheet, state = raw_sheet(fit.intake), fit.pipeline.state
    fields = sheet.fields
    label = state.target if isinstance(state, Predictor) else None
    target = fields.claim(label.name) if label else None
    made = scorer(fit.pipeline, sheet, target)
    model, final = made.model, made.final

    head = [schema(fields.inputs, target), _outputs(fields, label, made.cut_off)]
    if (made.factor, made.constant) != (1, 0):
        units = element("Target", field=target, rescaleFactor=made.factor, rescaleConstant=made.constant)
        head.append(element("Targets", units))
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
    has_interval = isinstance(final.state, LinearRegression) and final.state.interval
    return ["The file gives the prediction, but not its interval."] if has_interval else []


def _outputs(fields: Fields, label: Target | None, cut_off: Threshold | None) -> Element:
    """They are named as `apply` names its columns."""
    outputs = Outputs(fields)
    show = partial(outputs.add, shown=True)
    if label and label.classes:
        confidences = [show(confidence_name(level), feature="probability", value=level) for level in label.classes]
        code = outputs.pick(confidences, cut_off)
        show(PREDICTION, interval(code, range(len(confidences) - 1), label.classes), words=True)
    else:
        show(PREDICTION if label else CLUSTER, words=not label, feature="predictedValue")
    return outputs.element
