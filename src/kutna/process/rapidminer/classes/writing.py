"""Outputs. They all go to one folder, under the last part of their names."""

from pathlib import Path

from kutna.process.rapidminer.call import Call, Ports, numbered
from kutna.process.rapidminer.finding import last_part, output
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.values import File, Fitted, Preparation, Rows, Several, Threshold, Value, each_of


def _stem(call: Call, key: str) -> str:
    return Path(last_part(call.text(key, call.node.name))).stem


def _write(call: Call, value: Value, name: str, suffix: str | None = None) -> Value:
    grouped = isinstance(value, Several) and value.ref == "grouped"
    for each in each_of(value)[-1 if grouped else 0 :]:
        if isinstance(each, Threshold | File) or (isinstance(each, Preparation) and not suffix):
            call.remark("setting", "Nothing is written: in Kutna, this is part of the model that is trained below it.")
            continue
        own = suffix or (".parquet" if isinstance(each, Rows) else ".kutna" if isinstance(each, Fitted) else ".csv")
        call.step("write", each, path=output(call, name + own))
    return value


@maps("store", "write")
def store(call: Call) -> Ports:
    name = last_part(call.text("repository_entry"))
    call.graph.kept[f"stored {name}"] = value = _write(call, call.input(".*input", Value), name)
    return {"through": value}


@maps(
    "write_csv",
    "write",
    harmless="quote_nominal_values format_date_attributes date_format encoding",
    assumed={"column_separator": ",", "write_attribute_names": True, "append_to_file": False},
)
def write_csv(call: Call) -> Value:
    tabs = call.text("column_separator", ";") in ("\t", "\\t")
    if not tabs:
        call.read.discard("column_separator")
    return _write(call, call.rows, _stem(call, "csv_file"), ".tsv" if tabs else ".csv")


@maps("write_excel", "write", harmless="file_format encoding sheet_name* date_format number_format")
def write_excel(call: Call) -> Ports:
    tables = [value for port, value in call.inputs.items() if port.startswith("input")] or [call.rows]
    for table in tables:
        _write(call, table, _stem(call, "excel_file"), ".xlsx")
    return {f"through {number}": value for number, value in numbered(call.inputs, "input").items()}


@maps("write_arff advanced_file_connectors:write_arff", "write", harmless="encoding")
def write_arff(call: Call) -> Value:
    return _write(call, call.rows, _stem(call, "example_set_file"), ".arff")


@maps("write_as_text", "write", harmless="encoding", differs="Each result is written as a page of HTML.")
def write_as_text(call: Call) -> Ports:
    for value in call.inputs.values():
        _write(call, value, _stem(call, "result_file"), ".html")
    return {}


@maps(
    "write_model legacy:write_model write_performance write_weights write_parameters write_clustering",
    "write",
    harmless="overwrite_existing_file output_type encoding write_as_xml",
)
def write_value(call: Call) -> Ports:
    key = next((key for key in call.given if key.endswith("_file") and key != "overwrite_existing_file"), "file")
    return {"through": _write(call, call.input(".*", Value), _stem(call, key))}


@maps("pmml:write_pmml", "write", harmless="version")
def write_pmml(call: Call) -> Value:
    return _write(call, call.model, _stem(call, "file"), ".pmml")


@maps(
    "write_database jdbc_connectors:write_database",
    "write_sql",
    harmless="connection* define_connection database_* username password jndi_name *schema* *varchar* "
    "batch_size db_key_*",
    assumed={"add_generated_primary_keys": False},
    differs="The connection is not carried over. The table goes to a SQLite file among the outputs, or "
    "set the step's url.",
)
def write_database(call: Call) -> Value:
    modes = {"none": "fail", "overwrite first, append then": "replace", "overwrite": "replace", "append": "append"}
    url = str(call.graph.places.out / "database.sqlite")
    call.step(
        "write_sql", call.rows, url=url, table=call.text("table_name"), if_exists=call.pick("overwrite_mode", modes)
    )
    return call.rows
