"""Reading: a large CSV file against bare Polars, and every format at two sizes.

The file has 10 columns of reals, 5 of integers, 4 of categories and a date. Bare Polars checks no cell and parses no
date.
"""

import gzip
import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import xlsxwriter
from harness import heading, race, seconds

import kutna as kt


def mixed(rows):
    """20 columns: 10 of reals, 5 of integers, 4 of categories and a date."""
    random = np.random.default_rng(0)
    words = pl.Series(["north", "south", "far east", "west", "capital"])
    return pl.DataFrame(
        {f"real_{n}": random.normal(50, 20 * (n + 1), rows).round(n % 4 + 1) for n in range(10)}
        | {f"whole_{n}": random.integers(0, 10 ** (n + 1), rows) for n in range(5)}
        | {f"word_{n}": words.gather(random.integers(0, n + 2, rows)) for n in range(4)}
        | {"day": np.datetime64("2020-01-01") + random.integers(0, 1500, rows)}
    )


def as_text(frame):
    return frame.cast(pl.String).rows()


def write_xlsx(frame, path):
    with xlsxwriter.Workbook(path, {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([frame.columns, *frame.rows()]):
            sheet.write_row(number, 0, row)


def write_markup(frame, path, document, row, cell, header=True):
    rows = [frame.columns] * header + as_text(frame)
    lines = (row.format("".join(cell.format(v, name=n) for n, v in zip(frame.columns, r, strict=True))) for r in rows)
    path.write_text(document.format("\n".join(lines)))


def write_ods(frame, path):
    row = "<table:table-row>{}</table:table-row>"
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    document = (
        f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="s">{{}}'
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    write_markup(frame, path, document, row, cell)
    content = path.read_text().replace("\n", "")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", content, zipfile.ZIP_DEFLATED, 1)


def write_arff(frame, path):
    kinds = [f"@attribute {c.name} {'numeric' if c.dtype.is_numeric() else 'string'}\n" for c in frame]
    path.write_text("@relation r\n" + "".join(kinds) + "@data\n" + frame.write_csv(include_header=False))


def write_aligned(frame, path):
    path.write_text("\n".join("".join(cell.ljust(11) for cell in row) for row in [frame.columns, *as_text(frame)]))


def write_orange(frame, path):
    names, rows = frame.write_csv(separator="\t").split("\n", 1)
    kinds = "\t".join("c" if column.dtype.is_numeric() else "d" for column in frame)
    path.write_text("\n".join([names, kinds, "\t" * (frame.width - 1) + "class", rows]))


# Each format's writer, and its smaller number of rows.
FORMATS = {
    "CSV": (lambda frame, path: frame.write_csv(path), 20_000),
    "CSV, gzip": (lambda frame, path: path.write_bytes(gzip.compress(frame.write_csv().encode(), 1)), 20_000),
    "CSV, UTF-16": (lambda frame, path: path.write_text(frame.write_csv(), "utf-16"), 20_000),
    "CSV, old Mac line ends": (lambda frame, path: frame.write_csv(path, line_terminator="\r"), 4_000),
    "Aligned text": (write_aligned, 4_000),
    "Orange": (write_orange, 20_000),
    "Parquet": (lambda frame, path: frame.write_parquet(path), 20_000),
    "XLSX": (write_xlsx, 2_000),
    "ODS": (write_ods, 1_000),
    "Excel 2003 XML": (
        lambda frame, path: write_markup(
            frame,
            path,
            "<Workbook><Worksheet><Table>{}</Table></Worksheet></Workbook>",
            "<Row>{}</Row>",
            "<Cell><Data>{}</Data></Cell>",
        ),
        1_000,
    ),
    "XML": (
        lambda frame, path: write_markup(frame, path, "<all>{}</all>", "<r>{}</r>", "<{name}>{}</{name}>", False),
        1_000,
    ),
    "HTML": (lambda frame, path: write_markup(frame, path, "<table>{}</table>", "<tr>{}</tr>", "<td>{}</td>"), 1_000),
    "JSON": (lambda frame, path: path.write_text(json.dumps(frame.to_dicts(), default=str)), 4_000),
    "JSON Lines": (lambda frame, path: frame.write_ndjson(path), 4_000),
    "ARFF": (write_arff, 4_000),
}


def against_polars(folder):
    heading("Reading a CSV file of 1,000,000 × 20 (the target is 0.40× or more)")
    frame, path = mixed(1_000_000), folder / "large.csv"
    frame.write_csv(path)
    assert kt.read(path).frame.equals(frame)
    race("Commas, ASCII", lambda: kt.read(path), {"bare Polars": lambda: pl.read_csv(path)})
    form = {"separator": ";", "decimal_comma": True}
    frame.with_columns(pl.col("word_0").replace("north", "Plzeň")).write_csv(path, date_format="%d.%m.%Y", **form)
    race(
        "Semicolons, decimal commas, accents",
        lambda: kt.read(path),
        {"Polars, told the form": lambda: pl.read_csv(path, **form)},
    )


def growth(folder):
    print("\n## Every format at two sizes, 20 columns\n")
    print("| Format | Rows | Time | Ten times the rows | Growth |\n|---|---|---|---|---|")
    for name, (write, rows) in FORMATS.items():
        times = []
        for size in (rows, 10 * rows):
            write(mixed(size), path := folder / "table")
            took, table = seconds(lambda path=path: kt.read(path), repeats=3)
            assert table.frame.shape == (size, 20), name
            times.append(took)
        print(f"| {name} | {rows:,} | {times[0]:.3g} s | {times[1]:.3g} s | {times[1] / times[0]:.1f}× |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        against_polars(Path(scratch))
        growth(Path(scratch))
