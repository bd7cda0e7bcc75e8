"""Applying models, and scoring what they predict."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from kutna.core.kinds import Kind
from kutna.core.words import listed, quoted
from kutna.process.rapidminer.call import Call, Ports, as_kind, numbered
from kutna.process.rapidminer.graph import Step, Unconnected, Unsupported
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.values import Fitted, Preparation, Rows, Score, Several, Threshold, Value, each_of

_CLUSTERINGS = ("kmeans", "xmeans", "kmedoids", "dbscan", "gaussian_mixture", "hierarchical", "divisive", "som")
_CHANGE_VALUES = (
    "normalize",
    "replace_missing",
    "derive",
    "derive_each",
    "discretize",
    "encode",
    "replace_text",
    "apply",
)
# The metric that ranks models as each criterion does.
CRITERIA = {
    **{"accuracy": "accuracy", "classification_error": "accuracy", "kappa": "kappa", "AUC": "auc", "f_measure": "f1"},
    **{"precision": "precision", "weighted_mean_precision": "precision", "positive_predictive_value": "precision"},
    **{"recall": "recall", "weighted_mean_recall": "recall", "sensitivity": "recall", "cross-entropy": "log_loss"},
    **{
        "root_mean_squared_error": "rmse",
        "squared_error": "rmse",
        "absolute_error": "mae",
        "squared_correlation": "r2",
    },
}
# A score holds these too, among its metrics or in its confusion matrix.
_ALSO_GIVEN = ("specificity", "true_positive", "true_negative", "false_positive", "false_negative")
_NOT_CRITERIA = ("skip_undefined_labels", "use_example_weights", "manually_set_positive_class", "positive_class")
SIDE_BY_SIDE = "The scores are listed side by side, and not averaged."
VALIDATIONS = ("cross_validate", "holdout", "leave_one_out", "bootstrap_validate")


def applied(
    call: Call, model: Fitted, rows: Rows, part: str = "", spare: bool = False, grouped: Sequence[Step] = ()
) -> Rows:
    """The rows with a model's output. Test rows stand for the validation's held-out predictions."""
    added = "cluster" if call.graph.step_of(model.ref).op in _CLUSTERINGS else "prediction"
    made = replace(rows, columns=None, roles=rows.roles | {added: added}, scored=(model, rows), held_out_by=None)
    made = replace(made, promoted=model.label) if model.label not in rows.roles else made
    if rows.held_out_by is None:
        _report_preparation(call, model, rows, grouped)
        return replace(made, ref=call.step("apply", model, rows, part=part, spare=spare).ref, score=None)
    validation, above = rows.held_out_by, call.graph.above(model.ref)
    if validation.rows.partition(".")[0] not in above:
        raise Unsupported("Its model does not come from the validation's training rows.")
    own = [(step.op, step.settings) for step in above.values()]
    if lost := [s.owner.name for _, s in call.graph.chain(rows.ref, validation.rows) if (s.op, s.settings) not in own]:
        call.remark("setting", f"Test rows are prepared as the training rows are, so {quoted(lost)} is left out.")
    if model.ref not in validation.scores:
        score = validation.call.step(validation.operator, model, spare=True, **validation.settings)
        validation.scores[model.ref] = Score(score.ref, model)
    score = validation.scores[model.ref]
    return replace(made, ref=f"{score.ref}.predictions", score=score)


def _report_preparation(call: Call, model: Fitted, rows: Rows, grouped: Sequence[Step]) -> None:
    """RapidMiner's model takes rows as they come. Kutna's puts them through the steps that it was trained below."""
    theirs = [(step.op, step.settings) for step in (*call.graph.above(rows.ref).values(), *grouped)]
    own = takewhile(lambda step: step.kind is not Kind.RESHAPE, (step for _, step in call.graph.chain(model.ref)))
    changing = (step for step in own if step.op in _CHANGE_VALUES and step.owner.type != "retrieve")
    if further := dict.fromkeys(step.owner.name for step in changing if (step.op, step.settings) not in theirs):
        call.remark(
            "method",
            f"The model first prepares these rows with {quoted(reversed(further))}, as it did its training rows. "
            "RapidMiner did not, so give it rows that have not been prepared elsewhere.",
        )


def repeated(call: Call, preparation: Preparation, rows: Rows) -> Rows:
    """The same steps on other rows. A model that was trained through them puts in what it learned there."""
    steps: list[Step] = [step for _, step in call.graph.chain(preparation.ref, until=preparation.above)]
    for step in reversed(steps):
        if step.op == "apply":
            rows = replace(rows, ref=call.step("apply", Value(step.inputs[0]), rows).ref, columns=None)
            continue
        rows = call.then(rows, step.op, **step.settings)
        if step.learns and not rows.held_out_by:
            call.remark(
                "method",
                f"Its own table repeats {step.owner.name!r} on these rows. A model that was trained below that step "
                "prepares them with the training rows' values.",
            )
    return rows


@maps("apply_model", "apply")
def apply_model(call: Call) -> Rows:
    rows, given = call.rows, call.input("model", Value)
    if isinstance(given, Several) and given.ref != "grouped":
        raise Unsupported("Kutna applies one model at a time, and this is a collection.")
    models = each_of(given)
    preparations = [model for model in models if isinstance(model, Preparation)]
    grouped = [step for each in preparations for _, step in call.graph.chain(each.ref, until=each.above)]
    if not isinstance(models[-1], Preparation):
        above = call.graph.above(models[-1].ref)
        models = [model for model in models[:-1] if model.step not in above] + models[-1:]
    for model in models:
        rows = (
            repeated(call, model, rows)
            if isinstance(model, Preparation)
            else applied(call, as_kind(model, Fitted), rows, grouped=grouped)
        )
    return rows


@maps("ungroup_models")
def ungroup_models(call: Call) -> Value:
    return Several(call.node.name, tuple(each_of(call.input("grouped model", Value))))


@maps("group_models")
def group_models(call: Call) -> Value:
    models = tuple(numbered(call.inputs, "models in").values())
    if not models:
        raise Unconnected
    return Several("grouped", models)


@maps(
    "performance performance_classification performance_binominal_classification performance_regression "
    "performance_costs",
    "performance",
    harmless="positive_class",
    assumed={"skip_undefined_labels": True, "use_example_weights": True},
)
def performance(call: Call) -> Ports:
    """A score holds all of Kutna's metrics, whichever are ticked."""
    rows, graph = call.rows, call.graph
    call.optional("performance")  # An earlier score stays a step of its own.
    flags = [key for key, value in call.given.items() if value in ("true", "false") and key not in _NOT_CRITERIA]
    ticked = [key for key in flags if call.flag(key)]
    if absent := [key for key in ticked if key not in (*CRITERIA, *_ALSO_GIVEN)]:
        call.remark("setting", f"Kutna's score has no {listed(absent, limit=20, last='or')}.")
    if "squared_correlation" in ticked:
        call.remark(
            "method", "r2 is the share of the variance that is explained, which is at most the squared correlation."
        )
    main = call.text("main_criterion", "first")
    if main in ("first", "0"):
        # The usual criterion is ticked unless the file says otherwise, and comes first.
        usual_is_off = call.given.get("accuracy", call.given.get("root_mean_squared_error")) == "false"
        main = ticked[0] if usual_is_off and ticked else ""
    positive = call.text("positive_class") if call.flag("manually_set_positive_class") else rows.positive
    if positive is None and {"precision", "recall", "f_measure", "sensitivity", "specificity"} & set(ticked):
        call.remark(
            "method",
            "The positive class is the rarer one, and not the second that comes. The setting positive names it.",
        )
    if rows.score is None:
        score = Score(call.step("performance", rows, positive=positive).ref, rows.scored[0] if rows.scored else None)
    else:
        score = rows.score
        graph.change(
            score.ref,
            spare=False,
            settings=graph.steps[score.ref].settings | ({"positive": positive} if positive else {}),
        )
    return {"performance": replace(score, metric=CRITERIA.get(main, main) or None, positive=positive)}


@maps(
    "create_lift_chart model_simulator:lift_chart",
    "roc",
    harmless="binning_type number?of?bins size_of_bins *number_of_digits show_* rotate_labels",
    differs="The lift is one of the curves of roc, which has no bins.",
)
def lift_chart(call: Call) -> Value:
    rows = call.rows
    scored = rows if rows.scored else applied(call, call.model, rows, part="scores")
    return call.step("roc", scored, positive=call.text(call.first_of("target_class", "target class"), "") or None)


@maps("performance_min_max combine_performances", harmless="*", differs="The score is handed on as it is.")
def changed_performance(call: Call) -> Value:
    return call.input("performance.*", Value)


@maps("create_threshold")
def create_threshold(call: Call) -> Value:
    call.read.add("first_class")
    return Threshold(
        call.node.name, {"threshold": call.number("threshold", 0.5), "positive": call.text("second_class")}
    )


@maps(
    "find_threshold", harmless="show_roc_plot roc_bias first_label second_label", assumed={"use_example_weights": True}
)
def find_threshold(call: Call) -> Ports:
    first, second = call.number("misclassification_costs_first", 1), call.number("misclassification_costs_second", 1)
    positive = call.text("second_label") if call.flag("define_labels") else call.rows.positive
    call.remark(
        "leak",
        "RapidMiner chose the threshold on the rows that it then scored. "
        "Kutna cross-validates it on the training rows.",
    )
    settings = {"false_positive_cost": first, "false_negative_cost": second, "positive": positive}
    return {"threshold": Threshold(call.node.name, settings)}


@maps("apply_threshold", "choose_threshold apply")
def apply_threshold(call: Call) -> Rows:
    rows, threshold = call.rows, call.input("threshold", Threshold)
    if rows.scored is None:
        raise Unsupported("In Kutna a threshold belongs to a model, so it must come right after Apply Model.")
    model, unscored = rows.scored
    call.graph.change(rows.step, spare=True)
    return applied(call, call.fit("choose_threshold", model, part="model", **threshold.settings), unscored)


@maps(
    "model_simulator:explain_predictions model_simulator:model_simulator",
    "explain apply",
    harmless="*",
    differs="It ranks the columns and draws their effects for the whole model. "
    "The setting row explains one prediction.",
)
def explain_predictions(call: Call) -> Ports:
    model, test = call.model, call.optional("test data")
    explained = call.step("explain", model)
    ports = dict.fromkeys(
        ("visualization output", "simulator output", "global weights output", "importances output"), explained
    )
    scored = {"table": applied(call, model, as_kind(test, Rows), part="scores", spare=True)} if test else {}
    return ports | scored | {"model output": model}


@maps(
    "average model_simulator:robust_performance_average",
    "collect_metrics",
    harmless="*",
    differs=SIDE_BY_SIDE,
)
def average(call: Call) -> Value:
    scores = each_of(*call.inputs.values())
    if not scores:
        raise Unconnected
    return call.step("collect_metrics", *scores)


@maps(
    "t_test anova",
    "compare",
    harmless="alpha",
    differs="The models are cross-validated on the same folds, for a paired test.",
)
def t_test(call: Call) -> Ports:
    scores = [as_kind(value, Score) for value in call.inputs.values()]
    models = [score.model for score in scores if score.model]
    if len(models) < 2 or any(call.graph.step_of(score.ref).op not in VALIDATIONS for score in scores):
        raise Unsupported("Kutna compares two or more validated models.")
    return {
        "significance": call.step("compare", *models, folds=call.graph.step_of(scores[0].ref).settings.get("folds", 10))
    }
