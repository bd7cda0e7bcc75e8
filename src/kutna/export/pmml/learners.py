"""Each learner's fitted state as a PMML model. `document.py` gives the outermost one its inputs and outputs."""

import math
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from kutna.cluster.kmeans import Means
from kutna.core.design import Design
from kutna.core.errors import KutnaError
from kutna.core.pipeline import Transform
from kutna.core.table import Table
from kutna.export.pmml.fields import Sheet, typed, unfit_type
from kutna.export.pmml.markup import Element, Expression, Field, call, element, lookup, schema, total
from kutna.export.pmml.trees import TreeWriter
from kutna.learn.baseline import Constant
from kutna.learn.linear.logistic import LogisticRegression
from kutna.learn.linear.regression import LinearRegression
from kutna.learn.naive_bayes import LevelChances, NaiveBayes, NormalCurves, TermChances
from kutna.learn.trees.boosting import Boosting
from kutna.learn.trees.decision_tree import DecisionTree
from kutna.learn.trees.forest import Forest
from kutna.stats.space import VectorSpace

_MEASURES = {"euclidean": "squaredEuclidean", "manhattan": "cityBlock"}

# A constant, and the coefficient of each field.
Line = tuple[float, Mapping[Field, float]]


def learner(step: Transform, sheet: Sheet, target: Field | None) -> Element:
    for name in step.state.reads(sheet.table) if step.state else ():
        if sheet.table.columns[name].type == "vector":
            raise unfit_type(name, "vector")
    match state := step.state:
        case DecisionTree():
            return TreeWriter(sheet, state.features, state.tree, state.target.classes).model(0, target)
        case Forest():
            writer = TreeWriter(sheet, state.features, state.trees, state.target.classes)
            trees = [writer.model(root, target) for root in state.trees.roots]
            return _combined("average", trees, schema(writer.inputs, target))
        case Boosting():
            return _boosting(state, sheet, target)
        case LinearRegression():
            terms = _terms(sheet, state.design)
            constant = state.level - state.centres @ state.coefficients
            line = constant, {terms[term]: value for term, value in zip(state.terms, state.coefficients, strict=True)}
            return regression([line], (), target)
        case LogisticRegression():
            terms, constants = _terms(sheet, state.design), state.levels - state.design.means @ state.coefficients
            slopes = (dict(zip(terms, column, strict=True)) for column in state.coefficients.T)
            return regression(list(zip(constants, slopes, strict=True)), state.target.classes, target)
        case NaiveBayes():
            return _naive_bayes(state, sheet, target)
        case Constant():
            lines: list[Line] = [(value, {}) for value in state.answer.ravel().tolist()]
            return regression(lines, state.target.classes, target, "simplemax")
        case Means():
            return _kmeans(state, sheet)
    raise KutnaError(
        f"A model from {step.op!r} cannot be written as PMML. Those that can are decision_tree, random_forest, "
        "gradient_boosting, linear_regression, logistic_regression, naive_bayes, baseline and kmeans, also under vote, "
        "stack, bagging or a threshold. Write this one as .kutna."
    )


def _terms(sheet: Sheet, design: Design, unseen_is_gap: bool = True) -> list[Field]:
    return [field for terms in design.terms for field in sheet.terms(terms, unseen_is_gap)]


def _table(line: Line, level: str | None = None) -> Element:
    constant, slopes = line
    terms = (element("NumericPredictor", name=field, coefficient=slope) for field, slope in slopes.items())
    return element("RegressionTable", *terms, intercept=constant, targetCategory=level)


def regression(lines: Sequence[Line], classes: Sequence[str], target: Field | None, method: str = "softmax") -> Element:
    """One line for a number. For classes, a line each, which the `method` turns into confidences."""
    read = schema(dict.fromkeys(field for _, slopes in lines for field in slopes), target)
    if not classes:
        return element("RegressionModel", read, _table(lines[0]), functionName="regression")
    tables = list(map(_table, lines, classes))
    if method == "softmax" and len(classes) == 2 and not lines[0][0] and not any(lines[0][1].values()):
        # PMML's logit is about the first table.
        tables, method = [tables[1], _table((0.0, {}), classes[0])], "logit"
    return element("RegressionModel", read, *tables, functionName="classification", normalizationMethod=method)


def chained(models: Sequence[Element], target: Field | None) -> Element:
    """Models that run in turn, each able to read the outputs of those before it. The last gives the answer."""

    def named(path: str) -> list[Field]:
        return [Field(each.get("name")) for model in models for each in model.iterfind(path)]

    made = {target, *named("{*}Output/{*}OutputField")}
    read = dict.fromkeys(field for field in named("{*}MiningSchema/{*}MiningField") if field not in made)
    return _combined("modelChain", models, schema(read, target))


def _combined(method: str, models: Sequence[Element], fields: Element) -> Element:
    segments = (element("Segment", element("True"), model, id=place) for place, model in enumerate(models, 1))
    segmentation = element("Segmentation", *segments, multipleModelMethod=method)
    return element("MiningModel", fields, segmentation, functionName=models[-1].get("functionName"))


def _boosting(state: Boosting, sheet: Sheet, target: Field | None) -> Element:
    writer, classes = TreeWriter(sheet, state.features, state.trees), state.target.classes
    by_output: dict[int, list[Element]] = {}
    for root in state.trees.roots:
        by_output.setdefault(writer.output_of(root), []).append(writer.model(root))
    sums = {output: _combined("sum", trees, schema(writer.inputs)) for output, trees in by_output.items()}
    if not classes:
        return sums[0]
    scores: list[Line] = [(0.0, {})] * len(classes)
    for output, model in sums.items():
        score = sheet.fields.claim(f"score({classes[output]})")
        result = element("OutputField", name=score, **typed(False), feature="predictedValue", isFinalResult="false")
        model.insert(1, element("Output", result))
        scores[output] = 0.0, {score: 1.0}
    return chained([*sums.values(), regression(scores, classes, target)], target)


def _naive_bayes(state: NaiveBayes, sheet: Sheet, target: Field | None) -> Element:
    """As sums of logarithms. PMML's own naive Bayes puts a floor under densities, which changes far rows' classes."""
    derive, classes = sheet.fields.derive, state.target.classes
    evidence = [_log_likelihoods(column, sheet) for column in state.evidence]
    scores = [
        derive(f"score({level})", total([math.log(prior), *parts]))
        for level, prior, *parts in zip(classes, state.priors, *evidence, strict=True)
    ]
    # Without this, many columns would leave a scorer to divide zero by zero.
    best = derive("best score", call("max", *scores))
    return regression([(0.0, {score: 1.0, best: -1.0}) for score in scores], classes, target)


def _log_likelihoods(column: LevelChances | NormalCurves | TermChances, sheet: Sheet) -> Iterable[Expression]:
    """One for each class. A gap gives no evidence."""
    assert not isinstance(column, TermChances), "A vector column has been refused"
    feature = column.feature
    if isinstance(column, LevelChances):
        by_class = column.log_likelihoods(Table(pl.DataFrame({feature.name: feature.levels}))).T.tolist()
        return [lookup(sheet[feature.name], dict(zip(feature.levels, own, strict=True)), 0, 0) for own in by_class]
    value = sheet.number(feature)

    def curve(mean: float, deviation: float) -> Expression:
        squared = call("pow", call("/", call("-", value, mean), deviation), 2.0)
        return call("if", call("isMissing", value), 0.0, call("-", call("*", -0.5, squared), math.log(deviation)))

    return list(map(curve, column.means, column.deviations))


def _kmeans(state: Means, sheet: Sheet) -> Element:
    space = state.space
    if space.metric not in _MEASURES or not isinstance(space, VectorSpace):
        raise KutnaError(
            f"PMML has no {space.metric} distance for 'kmeans'. Use euclidean or manhattan, or write it as .kutna."
        )
    terms = zip(space.design.names, _terms(sheet, space.design, unseen_is_gap=False), space.units, strict=True)
    fields = [
        field if unit == 1 else sheet.fields.derive(f"scaled({name})", call("/", field, unit))
        for name, field, unit in terms
    ]
    clusters = (
        element("Cluster", element("Array", text=" ".join(map(repr, centre)), n=len(centre), type="real"), id=number)
        for number, centre in enumerate(state.centres.tolist())
    )
    return element(
        "ClusteringModel",
        schema(()),
        element("ComparisonMeasure", element(_MEASURES[space.metric]), kind="distance", compareFunction="absDiff"),
        *(element("ClusteringField", field=field) for field in fields),
        *clusters,
        functionName="clustering",
        modelClass="centerBased",
        numberOfClusters=len(state.centres),
    )
