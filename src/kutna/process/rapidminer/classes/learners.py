"""Neighbours, naive Bayes, networks and the default model."""

from kutna.process.rapidminer.call import Call
from kutna.process.rapidminer.graph import Unsupported
from kutna.process.rapidminer.parameters import as_number
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.values import Fitted

# Only the keys of the chosen family of measures count.
DISTANCES = "mixed_measure nominal_measure numerical_measure divergence kernel_*"
_MEASURES: dict[str, tuple[str, dict[str, str | None]]] = {
    "MixedMeasures": ("mixed_measure", {"MixedEuclideanDistance": "euclidean"}),
    "NominalMeasures": (
        "nominal_measure",
        {
            "NominalDistance": "hamming",
            "DiceSimilarity": None,
            "JaccardSimilarity": "jaccard",
            "SimpleMatchingSimilarity": "hamming",
        },
    ),
    "NumericalMeasures": (
        "numerical_measure",
        {
            "EuclideanDistance": "euclidean",
            "CamberraDistance": None,
            "ChebychevDistance": "chebyshev",
            "CorrelationSimilarity": None,
        }
        | {
            "CosineSimilarity": "cosine",
            "DiceSimilarity": None,
            "DynamicTimeWarpingDistance": "dtw",
            "InnerProductSimilarity": None,
        }
        | {"JaccardSimilarity": "jaccard", "KernelEuclideanDistance": None, "ManhattanDistance": "manhattan"},
    ),
    "BregmanDivergences": ("divergence", {"SquaredEuclideanDistance": "euclidean"}),
}
H2O = """reproducible* maximum_number_of_threads solver max_runtime_seconds compute_* stopping_*
    remove_collinear_columns number_of_lambdas lambda_min_ratio expert_parameters_*"""


def metric_of(call: Call, family: str = "MixedMeasures") -> str:
    key, measures = _MEASURES[call.choice("measure_types", list(_MEASURES), family)]
    try:
        return call.pick(key, measures)
    except Unsupported:
        call.cannot(key, "the distance is Euclidean")
        return "euclidean"


@maps("k_nn", "knn", harmless=DISTANCES, differs="Unequal categories add 2 to a squared distance, and not 1.")
def k_nn(call: Call) -> Fitted:
    newer = call.node.version >= (9, 1)
    k, weighted = call.whole("k", 5 if newer else 1), call.flag("weighted_vote", newer)
    if weighted:
        call.remark("method", "A neighbour's vote is 1 / distance, which falls faster than RapidMiner's.")
    return call.fit("knn", k=k, metric=metric_of(call), weighting="distance" if weighted else "equal")


@maps(
    "naive_bayes", "naive_bayes", differs="Laplace's correction adds 1 to each count, where RapidMiner adds 1 / rows."
)
def naive_bayes(call: Call) -> Fitted:
    return call.fit("naive_bayes", smoothing=float(call.flag("laplace_correction", True)))


@maps(
    "naive_bayes_kernel",
    "naive_bayes",
    harmless="estimation_mode bandwidth* minimum_bandwidth number_of_kernels *application_grid*",
    differs="A number gets one normal curve for each class, and not a kernel density.",
)
def naive_bayes_kernel(call: Call) -> Fitted:
    return naive_bayes(call)


@maps(
    "neural_net auto_mlp",
    "neural_net",
    harmless="learning_rate momentum decay shuffle error_epsilon number_of_generations number_of_esemble_mlps",
    assumed={"normalize": True},
    differs="It is trained by Adam at Kutna's own rate, so learning_rate, momentum, decay and "
    "error_epsilon play no part.",
)
def neural_net(call: Call) -> Fitted:
    sizes = [round(as_number(size, "size of a layer")) for size in call.items("hidden_layers")] or [-1]
    if min(sizes) < 1:
        call.remark("method", "A layer whose size RapidMiner would work out gets 32 units.")
    epochs = call.whole("training_cycles", 200 if call.node.version >= (9, 1) else 500)
    hidden = [size if size > 0 else 32 for size in sizes]
    return call.fit(
        "neural_net",
        hidden=hidden,
        activation="tanh",
        epochs=max(epochs, 200) if call.node.type == "auto_mlp" else epochs,
        seed=call.seed(),
    )


@maps(
    "h2o:deep_learning",
    "neural_net",
    harmless=f"{H2O} train_samples_per_iteration adaptive_rate epsilon rho learning_rate* momentum_* "
    "nesterov* L1 L2 max_w2 epochs",
    assumed={
        "standardize": True,
        "loss_function": "Automatic",
        "distribution_function": "AUTO",
        "early_stopping": False,
    }
    | {"missing_values_handling": "MeanImputation"},
    differs="It is trained by Adam until the loss stops falling, so the epochs, rates, momentum and "
    "penalties play no part.",
)
def deep_learning(call: Call) -> Fitted:
    activation = call.text("activation", "Rectifier")
    if activation not in ("Rectifier", "Tanh"):
        call.cannot("activation", "the units are rectifiers or tanh, with no dropout")
    hidden = [round(as_number(size, "size of a layer")) for size in call.items("hidden_layer_sizes")] or [50, 50]
    return call.fit(
        "neural_net", hidden=hidden, activation="tanh" if "Tanh" in activation else "relu", seed=call.seed()
    )


@maps("default_model", "baseline", harmless="constant attribute_name")
def default_model(call: Call) -> Fitted:
    if (
        call.pick(
            "method", {"median": "median", "average": "mean", "mode": "mode", "constant": None, "attribute": None}
        )
        == "median"
    ):
        call.cannot("method", "a number is predicted by its mean")
    return call.fit("baseline")
