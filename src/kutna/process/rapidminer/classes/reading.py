"""Sources: repository entries, files and databases."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from kutna.process.rapidminer import java
from kutna.process.rapidminer.call import Call
from kutna.process.rapidminer.classes.columns import role_in_kutna
from kutna.process.rapidminer.finding import TABLES, find, last_part, source
from kutna.process.rapidminer.graph import Unsupported
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.values import File, Rows, Value

# The roles that RapidMiner's own tables have, which an exported file loses.
_SAMPLE_LABELS = {
    **dict.fromkeys(("Polynomial", "Ripley-Set", "Weighting"), "label"),
    **dict.fromkeys(("Sonar", "Labor-Negotiations"), "class"),
    **dict.fromkeys(("Deals", "Deals-Testset"), "Future Customer"),
    **{"Golf-Testset": "Play", "Titanic Training": "Survived"},
}
_SAMPLE_COLUMNS = {
    "Market-Data": ("TID", "ITEM"),
    "Polynomial": ("a1", "a2", "a3", "a4", "a5", "label"),
}
_TYPE_NAMES = "attribute_value nominal numeric integer real text binominal polynominal file_path date_time date time"
_NOMINAL = ("nominal", "binominal", "polynominal", "file_path")
# Kutna's reader works these out from the file.
_GUESSED = """trim_lines escape_character* skip_comments comment_characters grouped_digits grouping_character time_zone
    locale read_not_matching_values_as_missings infinity_representation multiline_text use_quotes quotes_character"""


@maps("retrieve", "read read_model")
def retrieve(call: Call) -> Value:
    entry = call.text("repository_entry")
    name = last_part(entry)
    if stored := call.graph.kept.get(f"stored {name}"):
        return stored
    is_sample = entry.startswith("//Samples/data/") or bool(re.fullmatch(r"(\.\./)+data/[^/]+", entry))
    # An entry that is not under //Samples may be the writer's own table of that name.
    if is_sample and name in ("Iris", "Golf") and (entry.startswith("//") or not find(call, entry, TABLES)):
        return _iris(call) if name == "Iris" else _golf(call)
    if "model" in call.wired.get("output", "") or (find(call, entry, (".kutna",)) and not find(call, entry, TABLES)):
        return call.step("read_model", source=str(source(call, entry, (".kutna",))))
    label = _SAMPLE_LABELS.get(name) if is_sample else None
    types = {label: "real" if name == "Polynomial" else "nominal"} if label else None
    read = call.step("read", source=str(source(call, entry)), label=label, types=types, merge_spellings=False)
    nominal = frozenset([label] if label and name != "Polynomial" else [])
    return Rows(read.ref, {label: "label"} if label else {}, _SAMPLE_COLUMNS.get(name) if is_sample else None, nominal)


def _iris(call: Call) -> Rows:
    names = {"sepal_length": "a1", "sepal_width": "a2", "petal_length": "a3", "petal_width": "a4", "species": "label"}
    read = call.step("read", part="sample", source="sample:iris", names=list(names.values()))
    classes = {name: f"Iris-{name}" for name in ("setosa", "versicolor", "virginica")}
    named = call.step("map_values", read, part="classes", columns="label", mapping=classes)
    rows = call.step("derive", call.step("add_id", named, part="ids"), formulas={"id": "'id_' || id"})
    return Rows(rows.ref, {"id": "id", "label": "label"}, ("id", *names.values()), frozenset(("id", "label")))


def _golf(call: Call) -> Rows:
    names = ("Outlook", "Temperature", "Humidity", "Wind", "Play")
    read = call.step("read", source="sample:golf", names=list(names))
    return Rows(read.ref, {"Play": "label"}, names, frozenset(("Outlook", "Wind", "Play")), {"Play": "yes"})


@maps("open_file", harmless="resource_type filename url repository_entry")
def open_file(call: Call) -> Value:
    return File(
        call.text(
            call.pick("resource_type", {"file": "filename", "URL": "url", "repository blob entry": "repository_entry"})
        )
    )


def located(call: Call, key: str) -> tuple[Path, bool]:
    """The file that a reader means, and whether it is still in the format that the process expects."""
    call.read.add(key)
    location = file.ref if isinstance(file := call.optional("file"), File) else call.text(key)
    path = source(call, location, is_path=True)
    return path, path.suffix.lower() == Path(last_part(location)).suffix.lower()


@maps("read_csv", "read", harmless=_GUESSED, assumed={"parse_numbers": True, "starting_row": 1})
def read_csv(call: Call) -> Rows:
    path, as_expected = located(call, "csv_file")
    separator, encoding = java.literal(call.text("column_separators", ";")), call.text("encoding", "SYSTEM")
    quote = call.text("quotes_character", '"') if call.flag("use_quotes", True) else ""
    layout = {
        "delimiter": separator if separator and len(separator) == 1 else None,
        "encoding": None if encoding.upper().startswith(("SYSTEM", "UTF")) else encoding,
        "quote": None if quote == '"' else quote,
        "decimal": "," if call.text("decimal_character", ".") == "," else None,
    }
    return _table(call, path, call.whole("starting_row", 1) - 1, layout if as_expected else {})


@maps("read_excel", "read", harmless=f"{_GUESSED} encoding sheet_*")
def read_excel(call: Call) -> Rows:
    path, _ = located(call, "excel_file")
    by_name = call.choice("sheet_selection", ("sheet name", "sheet number"), "sheet number") == "sheet name"
    sheet = call.text("sheet_name") if by_name else call.whole("sheet_number", 1)
    cells = re.fullmatch(r"([A-Z]+)(\d{1,9})(?::[A-Z]+(\d{1,9}))?", call.text("imported_cell_range", "A1").upper())
    if cells is None:
        raise Unsupported("Its imported_cell_range is not a range of cells.")
    if cells[1] != "A":
        call.cannot("imported_cell_range", "all the sheet's columns are read")
    is_workbook = path.suffix.lower() in (".xlsx", ".xls", ".ods")
    rows = _table(call, path, int(cells[2]) - 1 if is_workbook else 0, {"sheet": sheet} if is_workbook else {})
    # The import wizard writes the sheet's whole extent, which says nothing.
    if cells[3] and int(cells[3]) < 65_536:
        return call.then(
            rows, "take_rows", part="range", last=max(1, int(cells[3]) - int(cells[2]) + (not _header(call)))
        )
    return rows


def _header(call: Call) -> bool | int:
    """Whether there is a row of names, or its number among the rows that are read."""
    annotated = [int(row) + 1 for row, what in call.pairs("annotations") if what == "Name" and row.isdecimal()]
    if any(what != "Name" for _, what in call.pairs("annotations")):
        call.cannot("annotations", "rows of comments and units are left out only if the reader recognises them")
    has_names = call.flag(call.first_of("first_row_as_names", "use_header_row"), True)
    row = annotated[0] if annotated else call.whole("header_row", 1) if has_names else 0
    call.read.add("header_row")
    return row if row > 1 else bool(row)


def _table(call: Call, path: Path, skip: int, layout: dict[str, Any]) -> Rows:
    declared = sorted(
        (int(place), [*java.split(entry), "", "", ""][:4])
        for place, entry in call.pairs("data_set_meta_data_information")
        if place.isdecimal()
    )
    names = [name for _, (name, *_) in declared]
    is_whole = bool(names) and [place for place, _ in declared] == list(range(len(names))) and all(names)
    types: dict[str, str] = {}
    roles, skipped = {}, []
    for _, (name, selected, type, role) in declared:
        type = _TYPE_NAMES.split()[int(type) % 12] if type.isdecimal() else type
        if selected == "false":
            skipped.append(name)
            continue
        if role not in ("", "attribute", "regular"):
            roles[name] = role_in_kutna(role)
        # Numbers and dates are left to the reader, which makes a rare misfit missing, as RapidMiner does.
        if type in (*_NOMINAL, "text") or (roles.get(name) == "label" and type in ("numeric", "integer", "real")):
            types[name] = "nominal" if type in _NOMINAL else "text" if type == "text" else "real"
    dates, header = re.match(r"[dM]", call.text("date_format", "")), _header(call)
    is_grid = path.suffix.lower() not in (".arff", ".parquet", ".json")
    read = call.step(
        "read",
        part="file" if skipped else "",
        source=str(path),
        header=header if is_grid else None,
        names=names if is_whole and len(set(names)) == len(names) else None,
        types=types or None,
        roles=roles or None,
        skip=0 if header > 1 and call.has("header_row") else max(0, skip),
        day_first=dates[0] == "d" if dates else None,
        merge_spellings=False,
        **layout,
    )
    rows = Rows(read.ref, roles, None, frozenset(name for name, type in types.items() if type != "real"))
    if not is_whole and not header:
        rows = call.then(rows, "rename_matching", part="names", find="^column_", replace="att")
    if skipped:
        rows = call.then(rows, "select", drop=skipped)
    if call.flag("read_all_values_as_polynominal") or not call.flag("parse_numbers", True):
        rows = call.then(rows, "set_type", part="types", types={"any:*": "nominal"})
    return replace(rows, columns=tuple(name for name in names if name not in skipped) if is_whole else None)


@maps(
    "read_arff advanced_file_connectors:read_arff advanced_file_connectors:read_xml read_xml",
    "read",
    harmless=f"{_GUESSED} encoding decimal_character attribute_names_already_defined",
)
def read_other(call: Call) -> Rows:
    path, _ = located(call, call.first_of("data_file", "file"))
    if call.has("xpath_for_examples"):
        xpath = re.sub(r"\w+:", "", call.text("xpath_for_examples"))
        return Rows(call.step("read", source=str(path), xpath=xpath).ref)
    return _table(call, path, 0, {})


@maps("read_url", "read", harmless="encoding column_separators decimal_point_character skip_error_lines")
def read_url(call: Call) -> Rows:
    path, _ = located(call, "url")
    return Rows(call.step("read", source=str(path), header=call.flag("read_attribute_names")).ref)


@maps(
    "read_aml",
    "read",
    harmless="column_separators use_comment_characters comment_chars use_quotes quote*_character trim_lines encoding",
    assumed={
        "sample_ratio": 1,
        "sample_size": -1,
        "permute": False,
        "decimal_point_character": ".",
        "skip_error_lines": False,
    },
    differs="The .aml file is not read. A table of its name is, which must have the names in its header.",
)
def read_aml(call: Call) -> Rows:
    return Rows(call.step("read", source=str(source(call, Path(last_part(call.text("attributes"))).stem))).ref)


@maps("read_model legacy:read_model", "read_model")
def read_model(call: Call) -> Value:
    return call.step("read_model", source=str(source(call, Path(last_part(call.text("model_file"))).stem, (".kutna",))))


@maps(
    "read_database jdbc_connectors:read_database",
    "read_sql",
    harmless="connection* define_connection database_* username password jndi_name use_default_schema query* *_name",
    differs="The connection is not carried over. A SQLite file of its name stands in for it, or set the step's url.",
)
def read_database(call: Call) -> Rows:
    form = call.pick("define_query", {"query": "query", "query file": None, "table name": "table_name"})
    if call.flag("prepare_statement"):
        raise Unsupported("Its prepared statement has numbered parameters. Write it with read_sql's named ones.")
    name = call.text(call.first_of("connection_entry", "connection"), "database")
    url = str(source(call, name, (".sqlite", ".db", ".sqlite3")))
    if form == "query":
        return Rows(call.step("read_sql", url=url, query=call.text("query")).ref)
    schema = None if call.flag("use_default_schema", True) else call.text("schema_name")
    return Rows(call.step("read_sql", url=url, table=call.text("table_name"), schema=schema).ref)
