"""Linear models and support vector machines."""

from kutna.process.rapidminer.call import Call
from kutna.process.rapidminer.classes.learners import H2O
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.values import Fitted

_KERNELS = """kernel_* cache_size convergence_epsilon max_iterations shrinking calculate_*
    return_optimization_performance estimate_performance confidence_for_multiclass"""


def _predicts_classes(call: Call) -> bool:
    scores = {node.type for node in call.graph.nodes.values() if node.type.startswith("performance_")}
    by_scores = "performance_regression" not in scores and any("classification" in type for type in scores)
    return (call.rows.with_role("label") or "") in call.rows.nominal or by_scores


@maps(
    "linear_regression vector_linear_regression",
    "linear_regression discriminant",
    harmless="alpha *_alpha max_iterations min_tolerance",
)
def linear_regression(call: Call) -> Fitted:
    methods = {"none": "none", "M5 prime": "m5", "greedy": "greedy", "T-Test": "t_test", "Iterative T-Test": "t_test"}
    is_plain = call.node.type.startswith("vector")
    selection, ridge = (
        call.pick("feature_selection", methods, "none" if is_plain else "M5 prime"),
        call.number("ridge", 0),
    )
    tolerance = call.number("min_tolerance", 0.05) * call.flag("eliminate_colinear_features", not is_plain)
    intercept = call.flag("use_bias", True)
    if _predicts_classes(call):
        call.remark(
            "method", "The label has classes, so this is linear discriminant analysis, with no selection of features."
        )
        return call.fit("discriminant")
    if call.choice("feature_selection", list(methods)) == "Iterative T-Test":
        call.cannot("feature_selection", "terms are only dropped, at backward_alpha")
    alpha = call.number("backward_alpha" if call.text("feature_selection", "").startswith("Iter") else "alpha", 0.05)
    if selection != "none" or tolerance:
        call.remark(
            "method", "Of columns that depend on each other the earlier stay, and the selection may keep other terms."
        )
    # RapidMiner's usual ridge only keeps the system solvable.
    return call.fit(
        "linear_regression",
        intercept=intercept,
        selection=selection,
        alpha=alpha if selection == "t_test" else 0.05,
        min_tolerance=tolerance,
        ridge=ridge if ridge > 1e-6 else 0,
    )


@maps(
    "polynomial_regression",
    "expand linear_regression",
    harmless="max_iterations replication_factor m??_coefficient",
    differs="All the powers of each column are fitted together by least squares, with no bounds on the coefficients.",
)
def polynomial_regression(call: Call) -> Fitted:
    powers = call.then(call.rows, "expand", part="powers", degree=call.whole("max_degree", 5), interactions=False)
    return call.fit("linear_regression", powers)


@maps(
    "h2o:logistic_regression h2o:generalized_linear_model",
    "logistic_regression elastic_net",
    harmless=f"{H2O} lambda alpha early_stopping max_iterations beta_constraints",
    assumed={"non-negative_coefficients": False, "add_intercept": True, "missing_values_handling": "MeanImputation"}
    | {"link": "family_default", "specify_beta_constraints": False},
)
def generalized_linear_model(call: Call) -> Fitted:
    logistic = "logistic" in call.node.type
    call.pick("family", {"AUTO": True, "gaussian": True, "binomial": True, "multinomial": True})
    standardized, searches = call.flag("standardize", True), call.flag("lambda_search")
    if not call.flag("use_regularization", not logistic):
        return call.fit("logistic_regression", ridge=0) if logistic else call.fit("elastic_net", penalty=0)
    if not standardized:
        call.cannot("standardize", "the penalty is on standardised coefficients")
    model = call.fit("elastic_net", penalty=call.number("lambda", 0.001), lasso_share=call.number("alpha", 0.5))
    if searches:
        return call.fit("tune", model, part="search", grid={"penalty": [10 ** (-power / 2) for power in range(9)]})
    if not call.has("lambda"):
        call.remark("method", "With no lambda, H2O works one out from the data. Kutna takes 0.001.")
    return model


@maps(
    "logistic_regression logistic_regression_evolutionary",
    "logistic_regression",
    harmless="kernel_[!t]* convergence_epsilon max_iterations return_optimization_performance calculate_weights scale",
    assumed={"kernel_type": "dot"},
)
def kernel_logistic_regression(call: Call) -> Fitted:
    cost = call.number("C", 1)
    return call.fit("logistic_regression", ridge=1 / cost if cost > 0 else 1.0)


def _svm(call: Call, kernel: str, gamma: float | None, degree: int, epsilon: float) -> Fitted:
    cost = call.number("C", 0)
    if cost <= 0 and kernel != "rbf":
        call.remark("method", "With C = 0 RapidMiner works a cost out from the data. Kutna takes 1.")
    return call.fit(
        "svm",
        kernel=kernel,
        cost=cost if cost > 0 else 1.0,
        gamma=gamma if gamma and kernel != "linear" else None,
        degree=degree if kernel == "polynomial" else 3,
        epsilon=epsilon,
    )


@maps(
    "support_vector_machine support_vector_machine_linear support_vector_machine_evolutionary "
    "support_vector_machine_pso",
    "svm",
    harmless=_KERNELS,
    assumed={"scale": True, "L_pos": 1, "L_neg": 1, "epsilon_plus": 0, "epsilon_minus": 0, "balance_cost": False}
    | {"quadratic_loss_pos": False, "quadratic_loss_neg": False},
    differs="The solver is LIBSVM, and for a numeric label epsilon is in standard deviations.",
)
def support_vector_machine(call: Call) -> Fitted:
    kernel = call.pick("kernel_type", {"dot": "linear", "radial": "rbf", "polynomial": "polynomial", "neural": None})
    gamma = call.number("kernel_gamma", 1) if kernel == "rbf" else 1.0
    return _svm(call, kernel, gamma, call.whole("kernel_degree", 2), call.number("epsilon", 0))


@maps(
    "support_vector_machine_libsvm",
    "svm",
    harmless=f"{_KERNELS} epsilon nu",
    differs="Columns and a numeric label are standardised first, so C, gamma and p act on another scale.",
)
def libsvm(call: Call) -> Fitted:
    forms = {"C-SVC": "C", "nu-SVC": "nu", "one-class": None, "epsilon-SVR": "C", "nu-SVR": "nu"}
    if call.pick("svm_type", forms) == "nu":
        call.cannot("svm_type", "the margin is set by C, and not by nu")
    kernel = call.pick(
        "kernel_type", {"linear": "linear", "poly": "polynomial", "rbf": "rbf", "sigmoid": "sigmoid"}, "rbf"
    )
    if call.number("coef0", 0) != 1 and kernel in ("polynomial", "sigmoid"):
        call.cannot("coef0", "Kutna's kernel has its own constant")
    return _svm(call, kernel, call.number("gamma", 0), call.whole("degree", 3), call.number("p", 0.1))


@maps(
    "fast_large_margin",
    "svm logistic_regression",
    harmless="epsilon",
    assumed={"use_bias": True},
    differs="Columns are standardised first, so C acts on another scale.",
)
def fast_large_margin(call: Call) -> Fitted:
    cost = call.number("C", 1) or 1.0
    if "Logistic" in call.text("solver", ""):
        return call.fit("logistic_regression", ridge=1 / cost)
    return call.fit("svm", kernel="linear", cost=cost)


@maps("perceptron", "svm", harmless="rounds learning_rate", differs="The line is the one with the widest margin.")
def perceptron(call: Call) -> Fitted:
    return call.fit("svm", kernel="linear")


@maps(
    "linear_discriminant_analysis quadratic_discriminant_analysis regularized_discriminant_analysis",
    "discriminant",
    harmless="approximate_covariance_inverse",
)
def discriminant(call: Call) -> Fitted:
    return call.fit("discriminant", method="linear" if call.node.type.startswith("linear") else "quadratic")
