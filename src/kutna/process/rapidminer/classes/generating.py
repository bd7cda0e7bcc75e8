"""Generated tables, and tables that are typed into the process."""

import csv
from typing import Any

from kutna.process.rapidminer.call import Call
from kutna.process.rapidminer.classes.columns import with_formulas, with_roles
from kutna.process.rapidminer.graph import Unsupported
from kutna.process.rapidminer.parameters import as_cell
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.values import Rows

_WAVES = "sin(att1 * att2) + sin(att1 + att2)"
# The label of uniform columns. `{sum}` is their sum, and `chance` one more uniform number, from 0 to 1.
_NUMBERS = {
    "random": "chance",
    "sum": "{sum}",
    "polynomial": "att1 ^ 3 + att2 ^ 2 + att3",
    "non linear": "att1 * att2 * att3 + att1 * att2 + att2 * att2",
    "one variable non linear": "3 * att1 ^ 3 - att1 ^ 2 + 1000 / abs(att1) + 2000 * abs(att1)",
    "complicated function": "att1 * att1 * att2 + att2 * att3 + greatest(att1, att2) - exp(att3)",
    "complicated function2": "att1 ^ 3 + att2 ^ 2 + att1 * att2 + att1 / abs(att3) - 1 / att3 ^ 2",
    "simple sinus": "sin(att1)",
    "sinus": _WAVES,
    "simple superposition": "5 * sin(att1) + sin(30 * att1)",
    "sinus frequency": "10 * sin(3 * att1) + 12 * sin(7 * att1) + 11 * sin(5 * att2) + 9 * sin(10 * att2)"
    " + 10 * sin(8 * (att1 + att2))",
    "sinus with trend": "sin(att1) + 0.1 * att1",
    "sinc": "sin(sqrt({squares})) / sqrt({squares})",
    "triangular function": "att1 - trunc(att1)",
}
_POSITIVE_WHERE = {
    "random classification": "chance < 0.5",
    "one third classification": "att1 < 1 / 3",
    "sum classification": "{sum} > 0",
    "quadratic classification": "att2 > att1 ^ 2",
    "simple non linear classification": "att1 * att2 > 50 AND att1 * att2 < 80",
    "interaction classification": "att1 < 0 OR (att2 > 0 AND att3 < 0)",
    "simple polynomial classification": "att1 ^ 4 > 100",
    "polynomial classification": "att1 ^ 3 + att2 ^ 2 - att3 ^ 2 + att4 > 0",
    "checkerboard classification": "(floor(att1 / {cell}) + floor(att2 / {cell})) % 2 = 0",
    "sinus classification": f"{_WAVES} > 0",
}
# Shapes that Kutna draws in its own way.
_SHAPES: dict[str, dict[str, Any]] = {
    "three ring clusters": {"kind": "rings", "classes": 3},
    "spiral cluster": {"kind": "moons"},
    "gaussian mixture clusters": {"kind": "clusters", "classes": 4},
    "two gaussians classification": {"kind": "clusters", "classes": 2},
    "random dots classification": {"kind": "moons", "noise": 0.3},
}
_MOST_COLUMNS = 2000


@maps(
    "generate_data",
    "generate_data derive",
    harmless="gaussian_standard_deviation largest_radius",
    differs="The rows are drawn from other random numbers.",
)
def generate_data(call: Call) -> Rows:
    target = call.text("target_function", "random")
    rows, width, seed = call.whole("number_examples", 100), call.whole("number_of_attributes", 5), call.seed()
    low, high = call.number("attributes_lower_bound", -10), call.number("attributes_upper_bound", 10)
    if target not in (*_NUMBERS, *_POSITIVE_WHERE, *_SHAPES) or not 0 < width <= _MOST_COLUMNS:
        raise Unsupported(f"Kutna has nothing for target_function = {target} with {width} columns.")
    names = [f"att{number}" for number in range(1, width + 1)]
    if shape := _SHAPES.get(target):
        call.cannot("target_function", f"Kutna's own {shape['kind']} stand in, with their own scale and class names")
        names = names if shape["kind"] == "clusters" else ["att1", "att2"]
        features = len(names) if shape["kind"] == "clusters" else None
        drawn = call.step("generate_data", part="draws", rows=rows, features=features, seed=seed, **shape)
        new = {"class": "label"} | {f"x{number}": name for number, name in enumerate(names, 1)}
        return Rows(
            call.step("rename", drawn, names=new).ref, {"label": "label"}, (*names, "label"), frozenset(["label"])
        )

    label = _NUMBERS.get(target) or f"if({_POSITIVE_WHERE[target]}, 'positive', 'negative')"
    parts = {"sum": _total(names), "squares": _total([f"{name} ^ 2" for name in names]), "cell": high / 5}
    formulas = {name: f"{low!r} + {high - low!r} * x{number}" for number, name in enumerate(names, 1)}
    formulas["label"] = label.format(**parts).replace("chance", f"x{width + 1}")
    drawn = call.step("generate_data", part="draws", kind="uniform", rows=rows, features=width + 1, seed=seed)
    made = call.step("derive", drawn, part="values", formulas=formulas)
    made = call.step(
        "set_role", call.step("select", made, part="columns", drop=["class", "x*"]), roles={"label": "label"}
    )
    is_class = target in _POSITIVE_WHERE
    return Rows(
        made.ref,
        {"label": "label"},
        (*names, "label"),
        frozenset(["label"] * is_class),
        {"label": "positive"} if is_class else {},
    )


def _total(terms: list[str]) -> str:
    """In halves, so that many terms do not nest deeply."""
    half = len(terms) // 2
    return " + ".join(terms) if len(terms) <= 20 else f"({_total(terms[:half])}) + ({_total(terms[half:])})"


@maps("generate_nominal_data", "generate_data derive", differs="The rows are drawn from other random numbers.")
def generate_nominal_data(call: Call) -> Rows:
    width, values = min(call.whole("number_of_attributes", 5), _MOST_COLUMNS), call.whole("number_of_values", 5)
    rows, names = call.whole("number_examples", 100), [f"att{number}" for number in range(1, width + 1)]
    drawn = call.step("generate_data", part="draws", kind="uniform", rows=rows, features=width, seed=call.seed())
    formulas = {name: f"'value' || CAST({values} * x{number} AS integer)" for number, name in enumerate(names, 1)}
    telling = " OR ".join(f"{name} = 'value0'" for name in names[:2])
    made = call.step(
        "derive", drawn, part="values", formulas=formulas | {"label": f"if({telling}, 'positive', 'negative')"}
    )
    made = call.step(
        "set_role", call.step("select", made, part="columns", drop=["class", "x*"]), roles={"label": "label"}
    )
    call.remark("method", "The label is positive where att1 or att2 is value0.")
    return Rows(made.ref, {"label": "label"}, (*names, "label"), frozenset((*names, "label")), {"label": "positive"})


@maps(
    "utility:create_exampleset operator_toolbox:create_exampleset",
    "read derive",
    harmless="number_of_examples use_stepsize *series_configuration* date_format time_zone input_csv_text "
    "column_separator "
    "parse_all_as_nominal decimal_point_character trim_attribute_names add_id_attribute function_descriptions",
)
def create_exampleset(call: Call) -> Rows:
    form = call.text("generator_type", "attribute functions").replace("_", " ")
    if form == "comma separated text":
        return _typed(call)
    if form != "attribute functions":
        raise Unsupported(f"Kutna has nothing for generator_type = {form}.")
    rows = call.step("generate_data", part="rows", kind="uniform", rows=call.whole("number_of_examples", 100))
    rows = call.step("select", call.step("add_id", rows, part="ids"), part="blank", drop=["x*", "class"])
    made = with_formulas(call, Rows(rows.ref, {"id": "id"}, ("id",)), call.raw_pairs("function_descriptions"))
    return made if call.flag("add_id_attribute") else Rows(call.step("select", made, part="values", drop="id").ref)


def _typed(call: Call) -> Rows:
    separator = call.text("column_separator", ",").replace("\\t", "\t")
    try:
        lines = csv.reader(call.text("input_csv_text").strip().splitlines(), delimiter=separator, skipinitialspace=True)
        names, *rows = [[cell.strip() for cell in line] for line in lines if line]
    except (csv.Error, TypeError, ValueError) as error:
        raise Unsupported(f"Its input_csv_text cannot be read: {error}.") from None
    columns: dict[str, list[Any]] = {}
    for place, name in enumerate(names):
        texts = [row[place] if place < len(row) and row[place] not in ("", "?") else None for row in rows]
        point = call.text("decimal_point_character", ".")
        numbers = [text and as_cell(text.replace(point, ".")) for text in texts]
        is_text = call.flag("parse_all_as_nominal") or any(isinstance(each, str) for each in numbers)
        columns[name] = list(texts if is_text else numbers)
    return Rows(call.step("read", source=columns).ref, columns=tuple(columns))


@maps("generate_data_user_specification", "read derive")
def generate_one_row(call: Call) -> Rows:
    blank = Rows(call.step("read", part="row", source={"blank": [0]}).ref)
    rows = call.step(
        "select", with_formulas(call, blank, call.raw_pairs("attribute_values")), part="values", drop="blank"
    )
    return with_roles(call, Rows(rows.ref), call.pairs("set_additional_roles"))
