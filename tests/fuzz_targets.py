"""What `fuzzing.py` tries. Each target takes a `random.Random`, and runs one case in an empty folder.

Processes are only checked and translated, never run.
"""

import datetime as dt
import io
import json
import re
import zipfile
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
from fuzz_mutations import NUMBERS, PIECES, spoiled_bytes, spoiled_text, spoiled_value
from lxml import etree
from rapidminer_xml import Op, piped, sample, scope, validation, write
from support import mixed_frame

import kutna as kt
from kutna.core.operator import operators
from kutna.export.model_file import CHECKSUMS
from kutna.process.draft import Draft
from kutna.process.file import parse_yaml, read_process
from kutna.process.rapidminer import registry, translate
from kutna.process.rapidminer.translation import checked
from kutna.sources.any_source import read_any

FIXTURES = Path(__file__).resolve().parent / "fixtures"
REAL_PROCESSES = sorted(FIXTURES.parents[2].glob("shared/rapidminer/processes/*.rmp"))
TYPED = {
    "report.csv": "Sales\nPrinted 3.4.2024\n\n;2023;;2024;\nregion;units;price;units;price\n;pcs;EUR;pcs;EUR\n"
    'North;1 200;3,50;1 310;3,75\n"South; far";980;-;1 005;4,10\nWest;15;2,00;NA;2,25\nTotal;2 195;;2 315;\n\n* note\n',
    "aligned.txt": "name      born         score\n--------  -----------  -----\nAnn Lee   3 Apr 1990   12.5%\n"
    "Bo        14 May 1985  7%\nCy Young  1 Jan 2001   (3%)\n",
    "markdown.md": "| id | at | cost |\n|---|---|---|\n| 007 | 2024-01-02T10:00Z | $1,200.50 |\n| 008 | | $3 |\n",
    "orange.tab": "x\tkind\ty\tnote\nc\td\ta b\ts\n\t\tclass\tmeta\n1.5\tp\ta\thi\n?\tq\tb\tthere\n",
    "baskets.txt": "milk,bread\nbread,eggs,jam,tea\ntea\nmilk,jam,tea\nbread,milk,eggs\njam\n",
    "page.html": '<html><table><tr><th rowspan="2">a</th><th colspan="2">b</th></tr>\n<tr><th>c</th><th>d</th></tr>\n'
    '<tr><td>1</td><td>x<br>y</td><td>7:30</td></tr>\n<tr><td colspan="2">2</td><td>8:15</td></tr>\n</table></html>',
    "records.xml": '<?xml version="1.0" encoding="UTF-8"?>\n<rows>\n<row id="1"><a>1</a><b><c>x</c></b></row>\n'
    '<row id="2"><a>2.5</a><b><c>y</c><c>z</c></b></row>\n</rows>',
    "nested.json": '{"data": {"items": [\n{"a": 1, "b": {"c": [1, 2]}},\n{"a": 2.5, "b": {"c": [], "d": "x"}}\n]}}',
    "sparse.arff": "@relation r\n@attribute a numeric\n@attribute 'b c' {x,'y z'}\n@attribute d date \"yyyy-MM-dd\"\n"
    "@data\n{0 1, 1 'y z', 2 2024-01-02}, {2}\n3,x,?\n",
}
READING = {
    "label": ["a", "x", "outcome"],
    "header": [True, False, 0, 2, 99, [1, 2], [3, 1], []],
    "skip": [1, 3, 99],
    "footer": [0, 2, 99],
    "delimiter": [",", "tab", "space", "none", '"', "\n", "ab", "§", ""],
    "quote": ["", "'", ",", "§"],
    "decimal": [".", ","],
    "ragged": ["skip", "keep"],
    "encoding": ["utf-16", "cp1250", "hex", "idna", "unicode_escape"],
    "missing": [[], ["1", ""], {"x": 0}],
    "xpath": ["//row", "count(//a)", "//@id", "data/items", "["],
    "names": [["a", "a"], ["", "b", "c"]],
}
CELLS = ["12", "-1 200,5", "3.5e3", "15%", "$4.20", "3/4/2021", "2021-04-03 14:30:05.5+02:00", "7:30 PM", "Apr 2021"]
TYPES = ["integer", "real", "numeric", "nominal", "ordinal", "text", "date", "time", "date_time", "tokens", "vector"]
FORMULAS = [
    "round(12 * x / whole, 2) + gappy ^ 2 - whole // 3 % 2",
    "CASE WHEN colour IN ('red', 'blue') AND NOT flag THEN upper(colour) || '!' ELSE coalesce(colour, 'none') END",
    "size >= 'M' OR x BETWEEN 0 AND 1 OR colour LIKE 'r%' OR colour REGEXP '^g.+$' OR gappy IS NOT NULL",
    "day + INTERVAL '1 month' > DATE '2024-06-30' AND extract(week FROM day + 7) < year(day) - 2000",
    "strftime(make_date(2024, whole % 12 + 1, 1), '%Y') || date_trunc('month', day)::text || (day - day)",
    "substr(colour, 1, 2) || split_part(colour, 'e', 2) || regexp_replace(colour, '(r)', '$1') || left(colour, whole)",
    "avg(x) OVER (PARTITION BY size) + rank() OVER (ORDER BY gappy DESC) + TRY_CAST(colour AS integer)",
    "sum(whole) FILTER (WHERE flag) + count(DISTINCT colour) + quantile(x, 0.9) + corr(x, gappy)",
    "if(flag, least(x, whole), nullif(whole, 3)) + length(string_agg(colour, ', '))",
]
FORMULA_WORDS = sorted({*re.findall(r"[\w.]+|'[^']*'", " ".join(FORMULAS)), "NULL", "TRUE", "''", "1e300", "-9"})


@cache
def _written(suffix):
    kt.write(mixed_frame(12), f"valid{suffix}")
    return Path(f"valid{suffix}").read_bytes()


def _entries(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _zipped(path, entries):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)


def _show(result):
    json.dumps(result.to_dict(), allow_nan=False)
    repr(result)


def tables(random):
    name = random.choice([*TYPED, "report.csv", "a.csv", "a.csv", "a.tsv", "a.json", "a.jsonl", "a.arff", "a.xlsx"])
    content = TYPED[name].encode() if name in TYPED else _written(Path(name).suffix)
    if random.random() < 0.15:
        Path(name).write_bytes(spoiled_bytes(random, content))
    elif name == "a.xlsx":
        entries = _entries(content)
        part = random.choice([part for part in entries if part.startswith("xl/")])
        _zipped(name, entries | {part: spoiled_text(random, entries[part].decode())})
    else:
        encoding = random.choice(["utf-8"] * 6 + ["utf-16", "cp1250"])
        Path(name).write_bytes(spoiled_text(random, content.decode()).encode(encoding, "replace"))
    settings = {key: random.choice(READING[key]) for key in random.sample(list(READING), random.choice([0, 0, 1, 2]))}
    _show(read_any(name, **settings))


def typing(random):
    usual, share = random.choice(CELLS), random.choice([0.05, 0.3, 1])
    odd = [spoiled_text(random, usual, CELLS) for _ in range(random.choice([1, 5]))]
    cells = [random.choice(odd) if random.random() < share else usual for _ in range(random.choice([1, 4, 40]))]
    frame = pl.DataFrame({(name := random.choice(["value", "date"])): cells}).with_row_index()
    frame.write_csv("cells.csv")
    _show(kt.read("cells.csv", random.choice([None, name])))
    with suppress(kt.KutnaError):
        _show(kt.read("cells.csv", types={name: random.choice(TYPES)}))
    once = kt.set_type(frame, {name: random.choice(TYPES)}, on_misfit="missing")
    _show(kt.set_type(once, {name: random.choice(TYPES)}))


def formulas(random):
    formula, rows = random.choice(FORMULAS), kt.read(mixed_frame(12))
    if random.random() < 0.3:
        formula = spoiled_text(random, formula, FORMULA_WORDS)
    else:  # Swapping like for like gets past the syntax.
        functions = re.findall(r"(\w+)\(", " ".join(FORMULAS))
        values = [*rows.columns, *(w for w in FORMULA_WORDS if w[0] in "'-0123456789"), "NULL", *map(str, NUMBERS)]
        word = random.choice([w for w in re.finditer(r"'[^']*'|[\w.]+", formula) if w[0] in (*functions, *values)])
        other = random.choice(functions if word[0] in functions else values)
        formula = formula[: word.start()] + other + formula[word.end() :]
    for use in (kt.derive, lambda rows, values: kt.aggregate(rows, by="size", values=values)):
        with suppress(kt.KutnaError):
            _show(use(rows, {"made": formula}))
    _show(kt.filter(rows, where=formula))


def processes(random):
    text = (FIXTURES / "process.yaml").read_text(encoding="utf-8")
    if random.random() < 0.5:
        yaml = ["&a ", "*a", "<<: ", "? ", "- ", "!!set ", "!!binary ", "!!timestamp ", "!!int ", "!!omap ", "---\n"]
        text = spoiled_text(random, text, [*yaml, "%YAML 1.3\n---\n", '"\\ud800"', '"\\UFFFFFFFF"', "!!bool "])
    elif random.random() < 0.5:
        text = json.dumps(spoiled_value(random, parse_yaml(text)))
    else:
        operator = random.choice(list(operators().values()))
        given = spoiled_value(random, dict.fromkeys(operator.settings, "x"))
        settings = {key: value for key, value in given.items() if value != "x" or random.random() < 0.1}
        steps = {"rows": {"op": "read", "source": "a.csv"}, "odd": {"op": operator.name, "from": "rows", **settings}}
        text = json.dumps({"kutna": 1, "steps": steps})
    Path("a.yaml").write_text(text, encoding="utf-8")
    with suppress(kt.KutnaError):
        Draft.of(parse_yaml(text)).as_yaml(text).encode()
    process = read_process(Path("a.yaml"))
    kt.write(process, "b.yaml")
    kt.write(process, "b.py")


def models(random):
    content = random.choice(sorted(FIXTURES.glob("models/*.kutna"))).read_bytes()
    entries, forged = _entries(content), random.random() < 0.7
    name = random.choice(["model.json", random.choice(list(entries))])
    if name == "model.json":
        entries[name] = json.dumps(spoiled_value(random, json.loads(entries[name]))).encode()
    elif name.endswith(".npy") and random.random() < 0.8:
        array = np.load(io.BytesIO(entries[name]))
        odd = [array.ravel()[:1], array[..., None], array.T, np.full_like(array, 99), np.zeros_like(array), array == 0]
        np.save(file := io.BytesIO(), random.choice(odd))
        entries[name] = file.getvalue()
    else:
        entries[name] = spoiled_bytes(random, entries[name])
    _zipped("a.kutna", {key: value for key, value in entries.items() if not (forged and key == CHECKSUMS)})
    if random.random() < 0.15:
        Path("a.kutna").write_bytes(spoiled_bytes(random, content))
    model = kt.read_model("a.kutna")
    # A model that was forged to pass the checksums may fail in any way when it is used, short of a crash or a hang.
    with suppress(*([Exception, pl.exceptions.PanicException] if forged else [])):
        _show(model)
        _show(kt.apply(model, kt.read(pl.read_parquet(FIXTURES / "rows.parquet"))))


def _own_rapidminer():
    formulas = [("warm", 'if(Temperature > %{limit} && Outlook == "sunny", round(Humidity / 2), ln(3))')]
    grid = [("tree.maximal_depth", "[1;5;2;linear]"), ("tree.criterion", "gain_ratio,gini_index")]
    tried = validation(Op("decision_tree", "tree", maximal_depth=3, confidence=0.1))
    wires = ".input 1 > Validation.example set; Validation.performance 1 > .performance"
    ops = [
        sample(),
        Op("generate_attributes", function_descriptions=formulas),
        Op("filter_examples", filters_list=[("filters_entry_key", "Humidity.gt.70")]),
        Op("select_attributes", attribute_filter_type="regular_expression", regular_expression="[A-Z].*|warm"),
        Op("sample", sample="relative", sample_ratio=0.5),
    ]
    search = Op("concurrency:optimize_parameters_grid", "grid", scope(tried, wires), parameters=grid)
    ends = "sample.example set output > grid.input 1; grid.performance > .result 1"
    macros = "<macros><macro><key>limit</key><value>70</value></macro></macros>"
    return write(*piped(*ops, sink=None), search, ends, context=macros).read_bytes()


def rapidminer(random):
    """It also starts from real processes, where there are any."""
    real = random.random() < 0.7 and REAL_PROCESSES
    content = random.choice(real).read_bytes() if real else _own_rapidminer()
    top = etree.fromstring(content)
    for _ in range(random.choice([1, 2, 4])):
        chosen = random.choice(list(top.iter("operator", "parameter", "connect")))
        key = random.choice(["value"] if chosen.tag == "parameter" else chosen.keys())
        if random.random() < 0.15:
            chosen.getparent().remove(chosen) if chosen.getparent() is not top else None
        elif chosen.tag == "operator" and chosen.getparent() is not top:
            chosen.set("class", random.choice(sorted(registry.mappings())))
        else:
            others = [each.get(key) for each in top.iter(chosen.tag) if each.get(key)]
            odd = [spoiled_text(random, chosen.get(key, ""), ["%{limit}"]), str(random.choice(NUMBERS)), *others[:1]]
            with suppress(ValueError):  # XML cannot hold it.
                chosen.set(key, random.choice([*odd, random.choice(others or PIECES)]))
    content = etree.tostring(top) if random.random() < 0.9 else spoiled_text(random, content.decode()).encode()
    Path("a.rmp").write_bytes(content)
    translation = translate(Path("a.rmp"))
    translation.draft.as_yaml().encode()
    checked(translation, Path("a.rmp"))


def mining(random):
    rows, draws = random.choice([2, 3, 5, 8, 12, 20, 30, 30]), np.random.default_rng(random.getrandbits(32))

    def among(*values, dtype=None):
        return pl.Series([random.choice(values) for _ in range(rows)], dtype=dtype)

    def column():
        values = random.choice(
            [
                pl.Series(draws.normal(size=rows) * random.choice([1, 1, 1, 1e-300, 1e300])),
                pl.Series(np.arange(rows)),
                pl.Series(["rare"] + ["usual"] * (rows - 1)),
                pl.Series([f"A short note on the matter number {draws.integers(9)} here" for _ in range(rows)]),
                pl.Series(np.datetime64("2024-01-01") + np.sort(draws.integers(0, rows, rows))),
                among(dt.datetime(2024, 1, 1, 8), dt.datetime(9999, 12, 31)),
                among(dt.time(8), dt.time(20, 30)),
                among(1.5, 2.5, np.inf, -np.inf),
                among(np.inf),
                among(0, 1, 2**62),
                among(None, dtype=random.choice([pl.Float64, pl.String])),
                among("same"),
                among("a", "b", "c"),
                among(True, False),
                among("low", "high", dtype=pl.Enum(["low", "mid", "high"])),
            ]
        )
        return values.scatter(np.flatnonzero(draws.random(rows) < random.choice([0, 0, 0.2, 0.9])), None)

    odd = ["prediction", "count", "value", "*", "^a.*$", "a.b", 'say "x"', "<b>", "numeric", "fold", "cluster", "{0}"]
    names = random.sample([*odd, "x", "X", "y", "rows", "id", "weight", "%s"], random.choice([1, 2, 3, 6]))
    frame = pl.DataFrame({name: column() for name in names})
    # Most odd columns cannot be a label at all, so it is usually one that can.
    labels = (each for _ in count() if (each := column()).n_unique() > 1 and not each.dtype.is_temporal())
    frame = frame.with_columns(outcome=next(labels) if random.random() < 0.8 else column())
    roles = {"outcome": "label"} if random.random() < 0.6 else {}
    if role := random.choice([None, None, None, "weight", "group", "order"]):
        values = among(*random.choice([(0, 1, 2), (0.0, 0.0, 0.5), (1,), (1, 2)]))
        frame, roles = frame.with_columns(special=values), roles | {"special": role}
    mined = kt.mine(kt.read(frame, roles=roles), time=1)
    _show(mined)
    # A candidate or an analysis that fails does not stop the rest, but the report names its error.
    said = [finding for section in mined.sections for finding in section.content.findings]
    assert not [finding for finding in said if re.search(r"\bnan\b|\bNone\b(?! of)|\w(Error|Warning)\b", finding)], said
    try:
        kt.write(mined, "report.html")
        kt.write(mined.process, "process.yaml")
        if mined.model is not None:
            kt.write(mined.model, "model.kutna")
            assert len(kt.apply(kt.read_model("model.kutna"), kt.read(frame))) == rows
    except kt.KutnaError as error:
        raise AssertionError("What was mined cannot be saved or used") from error


TARGETS = {each.__name__: each for each in (tables, typing, formulas, processes, models, rapidminer, mining)}
