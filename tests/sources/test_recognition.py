import gzip
from pathlib import Path

import numpy as np
import pytest

import kutna as kt
from kutna.sources.any_source import read_any
from kutna.sources.recognition import holds_baskets

ITEMS = ["whole milk", "bread", "beer", "eggs", "jam", "green tea", "rice", "soap", "salt", "figs", "oil", "ham"]
PROSE = "The mine at the edge of town closed in spring. Nobody knew why, and few asked.\nWork went on in the fields.\n"


def baskets(size=None, count=60):
    random = np.random.default_rng(0)
    return [list(random.choice(ITEMS, size or random.integers(1, 7), replace=False)) for _ in range(count)]


def lines(rows, mark=","):
    return "".join(mark.join(map(str, row)) + "\n" for row in rows)


def written(text, name="data.csv"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def reader_of(source, **settings):
    return read_any(source, **settings).step.operator.name


def numbers(high, width, seed=0):
    return np.random.default_rng(seed).integers(0, high, (80, width))


BASKETS = {
    "ragged": lines(baskets()),
    "longest first": lines(sorted(baskets(), key=len, reverse=True)),
    "sorted items": lines(map(sorted, baskets())),
    "padded": lines([*basket, *[""] * (6 - len(basket))] for basket in baskets()),
    "with headings": lines([[f"Item {n}" for n in range(1, 7)], *baskets()], ";"),
    "with ids": lines([f"T{n}", *basket] for n, basket in enumerate(baskets())),
    "in one cell": "TID,items\n" + "".join(f'{n},"{",".join(basket)}"\n' for n, basket in enumerate(baskets())),
    "one size": lines(baskets(3)),
    "words": lines(([item.split()[-1] for item in basket] for basket in baskets()), " "),
    "codes": lines((sorted(map(ITEMS.index, basket)) for basket in baskets()), " "),
    "codes of one size": lines(numbers(3, 5) + np.arange(1, 14, 3), " "),
    "textbook": "bread,milk\nbread,diapers,beer,eggs\nmilk,diapers,beer,cola\nbread,milk,beer\nmilk,cola\n",
}
TABLES = {
    "whole numbers": lines(numbers(100, 5)),
    "rising numbers": lines(numbers(9, 4) + np.array([1, 20, 170, 1990]), " "),
    "numbers with gaps": lines([value if value % 5 else "" for value in row] for row in numbers(60, 6)),
    "votes": lines(np.array(["y", "n"])[numbers(2, 8)]),
    "categories": lines([[f"{name}{code}" for name, code in zip("abcd", row, strict=True)] for row in numbers(4, 4)]),
    "ranked choices": lines([["first", "second", "third"], *baskets(3)]),
    "optional choices": lines([["a", "b", "c", "d", "e", "f"], *baskets()]),
    "a questionnaire": lines([["id", "item1", "item2", "item3"], *([n, *row] for n, row in enumerate(numbers(5, 3)))]),
    "sentences": "".join(f"I bought {' and '.join(basket)} today.\n" for basket in baskets()),
    "one column": lines(baskets(1)),
}


@pytest.mark.parametrize("form", BASKETS)
def test_baskets_are_recognised(form):
    table = read_any(written(BASKETS[form]))
    assert table.frame.equals(kt.read_baskets("data.csv").frame)
    assert "--read-as table" in table.findings[-1]


@pytest.mark.parametrize("form", TABLES)
def test_tables_are_not_taken_for_baskets(form):
    assert reader_of(written(TABLES[form])) == "read"


def test_a_broken_table_is_still_refused():
    rows = [["name", "note", "town"], *([f"n{n}", *["well"] * (1 + n % 4), f"town{n % 3}"] for n in range(40))]
    with pytest.raises(kt.KutnaError, match="not a table"):
        read_any(written(lines(rows)))
    assert not holds_baskets(Path(written(lines(rows[1:]))))


def test_packed_baskets_and_undoing_the_guess():
    Path("b.csv.gz").write_bytes(gzip.compress(BASKETS["padded"].encode()))
    assert reader_of("b.csv.gz") == "read_baskets"
    assert reader_of("b.csv.gz", read_as="table") == reader_of("b.csv.gz", header=False) == "read"
    assert reader_of(written(TABLES["ranked choices"]), read_as="baskets") == "read_baskets"
    with pytest.raises(kt.KutnaError, match="take no header"):
        read_any("data.csv", read_as="baskets", header=True)


def test_sub_folders_of_documents_are_classes():
    for name in ("mail/spam/1.txt", "mail/spam/2.txt", "mail/ham/3.html", "mail/README.md"):
        written(PROSE, name)
    assert read_any("mail").label() == "folder"
    assert read_any("mail", label="kind").label() == "kind"
    assert read_any("mail", read_as="documents").with_role("label") is None
    assert reader_of("mail/spam") == reader_of("mail/*/*.txt") == "read_documents"


@pytest.mark.parametrize(("suffix", "mark"), [("csv", ","), ("txt", "\t"), ("txt", " ")])
def test_a_folder_of_tables_is_a_table(suffix, mark):
    for year in (2023, 2024):
        written(lines([["a", "b"], *numbers(9, 2)], mark), f"sales/{year}/part.{suffix}")
    written(PROSE, "sales/readme.md")
    assert read_any("sales").frame.shape == (160, 2)


def test_the_public_sets(shared):
    found = {path.name for path in (shared / "data").iterdir() if holds_baskets(path)}
    assert found == {"groceries.csv", "fimi-retail.dat", "fimi-chess.dat", "fimi-mushroom.dat"}


def test_sentences_with_no_heading_are_a_text_a_line():
    sentences = TABLES["sentences"].replace("today", "today, I think", 7)
    assert read_any(written(sentences, "notes.txt")).frame["text"].to_list() == sentences.splitlines()
    assert list(read_any(written(f"note\n{TABLES['sentences']}", "notes.txt")).columns) == ["note"]
    people = "".join(f"Ann Lee   Old Town   {20 + n}\n" for n in range(9))
    assert "Each line" not in " ".join(read_any(written(people, "people.txt")).findings)
