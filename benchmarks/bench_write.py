"""Writing tables, and reading databases, baskets and documents: each at two sizes ten times apart, and beside peers.

PostgreSQL is timed too if KUTNA_TEST_POSTGRES holds a server's URL, as it does after `source .ci/postgres`.
"""

import contextlib
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import sqlalchemy as sa
from harness import heading, race, seconds
from office_oxide import create_from_markdown

import kutna as kt

FORMATS = {"csv": 50_000, "parquet": 50_000, "json": 50_000, "jsonl": 50_000, "arff": 50_000, "xlsx": 10_000}
DATABASES = {"SQLite": "sqlite:///bench.db"}
if os.environ.get("KUTNA_TEST_POSTGRES"):
    DATABASES["PostgreSQL"] = os.environ["KUTNA_TEST_POSTGRES"]
PARAGRAPH = "Silver from the mines of the town paid for a cathedral, and for a mint beside it. " * 5
PAGES = {
    "txt": f"{PARAGRAPH}\n" * 10,
    "html": "<html><body>" + f"<p>{PARAGRAPH}<b>More</b></p>" * 10,
    "xml": "<text>" + f"<p>{PARAGRAPH}</p>" * 10 + "</text>",
    "rtf": r"{\rtf1\ansi " + rf"{PARAGRAPH}\par " * 10 + "}",
}


def orders(rows):
    """Ten columns of the usual types."""
    random = np.random.default_rng(0)
    columns = {f"x{n}": random.normal(100, 20, rows).round(2 + n) for n in range(5)} | {
        "id": np.arange(rows),
        "pieces": random.integers(1, 50, rows),
        "city": random.choice(["Brno", "Plzeň", "Kutná Hora", "Zlín"], rows),
        "code": [f"K{number:06}" for number in random.integers(0, 10**6, rows)],
        "day": np.datetime64("2024-01-01") + random.integers(0, 365, rows),
    }
    return kt.read(pl.DataFrame(columns))


def pdf():
    """Ten pages."""
    drawing = "BT /F 9 Tf 12 TL 20 800 Td " + f"({PARAGRAPH[:82]})' " * 5 + "ET"
    page = "<</Type/Page/Parent 2 0 R/Contents 3 0 R/Resources<</Font<</F<</Subtype/Type1/BaseFont/Helvetica>>>>>>>>"
    kids = " ".join(f"{n} 0 R" for n in range(4, 14))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count 10/Kids[{kids}]>>"]
    objects += [f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream", *[page] * 10]
    body = "".join(f"{n} 0 obj\n{content}\nendobj\n" for n, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF"


def writing(suffix):
    def prepare(rows):
        table = orders(rows)
        return lambda: kt.write(table, f"orders.{suffix}")

    return prepare


def writing_sql(url):
    def prepare(rows):
        table = orders(rows)
        return lambda: kt.write_sql(table, url, "kutna_bench", if_exists="replace")

    return prepare


def reading_sql(url):
    def prepare(rows):
        writing_sql(url)(rows)()
        return lambda: kt.read_sql(url, "SELECT * FROM kutna_bench")

    return prepare


def reading_baskets(rows):
    baskets = kt.generate_data("baskets", rows, features=5000)["items"].list.join(",")
    Path("baskets.csv").write_text("\n".join(baskets))
    return lambda: kt.read_baskets("baskets.csv")


def reading_documents(suffix, content):
    def prepare(files):
        folder = Path(tempfile.mkdtemp(dir="."))
        for number in range(files):
            (folder / f"{number}.{suffix}").write_bytes(content)
        return lambda: kt.read_documents(folder)

    return prepare


def growth(job, prepare, size):
    small, large = (seconds(prepare(n), repeats=3)[0] for n in (size, 10 * size))
    print(f"| {job} | {size:,} | {small:.3g} s | {large:.3g} s | {large / small:.1f}× |", flush=True)


def two_sizes():
    print("\n## Growth\n\n| Job | Rows or files | Time | Ten times as many | Growth |\n|---|---|---|---|---|")
    for suffix, rows in FORMATS.items():
        growth(f"Write {suffix}, 10 columns", writing(suffix), rows)
    for name, url in DATABASES.items():
        growth(f"Write to {name}", writing_sql(url), 10_000)
        growth(f"Read from {name}", reading_sql(url), 10_000)
    growth("Read baskets", reading_baskets, 50_000)
    create_from_markdown(f"{PARAGRAPH}\n\n" * 10, "docx", "page.docx")
    contents = {suffix: page.encode() for suffix, page in (PAGES | {"pdf": pdf()}).items()}
    for suffix, content in (contents | {"docx": Path("page.docx").read_bytes()}).items():
        growth(f"Read {suffix} documents of 4,000 characters", reading_documents(suffix, content), 30)


def beside_peers():
    heading("Writing and databases")
    frame = orders(500_000).frame
    peers = {"Polars": lambda: frame.write_csv("peer.csv")}
    race("Write CSV, 500,000 × 10", writing("csv")(500_000), peers, repeats=3)
    sheet = frame.head(20_000)
    peers = {"XlsxWriter": lambda: sheet.write_excel("peer.xlsx")}
    race("Write XLSX, 20,000 × 10", writing("xlsx")(20_000), peers, repeats=3)
    for name, url in DATABASES.items():
        race_database(name, url, frame.head(50_000).to_pandas())


def race_database(name, url, rows):
    engine = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    # pandas is faster on SQLite's own connection.
    connection = engine.raw_connection().driver_connection if name == "SQLite" else engine
    peers = {"pandas": lambda: rows.to_sql("kutna_peer", connection, if_exists="replace", index=False)}
    race(f"Write to {name}, {len(rows):,} × 10", writing_sql(url)(len(rows)), peers, repeats=3)
    query = "SELECT * FROM kutna_bench"
    peers = {
        "pandas": lambda: pd.read_sql(query, connection, parse_dates=["day"]),
        "Polars": lambda: pl.read_database(query, connection),
    }
    race(f"Read from {name}, {len(rows):,} × 10", reading_sql(url)(len(rows)), peers, repeats=3)
    with engine.begin() as cleaning:
        for table in ("kutna_bench", "kutna_peer"):
            cleaning.exec_driver_sql(f"DROP TABLE {table}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        two_sizes()
        beside_peers()
