"""RapidMiner processes for tests, written as calls."""

from pathlib import Path
from xml.sax.saxutils import quoteattr

import polars as pl

import kutna as kt
from kutna.process.rapidminer import translate


class Op:
    """A list of pairs becomes a `list`, and a tuple an `enumeration`. `inner` are its subprocesses."""

    def __init__(self, type, name=None, /, *inner, attributes_of_tag="", **parameters):
        self.type, self.name = type, name or type.rpartition(":")[2]
        self.xml = (
            f"<operator class={quoteattr(type)} name={quoteattr(self.name)} {attributes_of_tag}>"
            + "".join(_parameter(key, value) for key, value in parameters.items())
            + "".join(inner)
            + "</operator>"
        )


def _parameter(key, value):
    if isinstance(value, list):
        return f"<list key={quoteattr(key)}>{''.join(_parameter(*pair) for pair in value)}</list>"
    if isinstance(value, tuple):
        return f"<enumeration key={quoteattr(key)}>{''.join(_parameter('item', each) for each in value)}</enumeration>"
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return f"<parameter key={quoteattr(key)} value={quoteattr(text)}/>"


def scope(*parts):
    """Operators, markup, and wires written `from.port > to.port`, with no name for the enclosing operator."""
    return "<process>" + "".join(part.xml if isinstance(part, Op) else _wires(part) for part in parts) + "</process>"


def _wires(text):
    if text.startswith("<"):
        return text
    wires = ""
    for wire in text.split(";"):
        ends = zip(("from", "to"), (end.strip().rpartition(".") for end in wire.split(">")), strict=True)
        said = (
            f"{side}_op={quoteattr(op)} " * bool(op) + f"{side}_port={quoteattr(port)}" for side, (op, _, port) in ends
        )
        wires += f"<connect {' '.join(said)}/>"
    return wires


def piped(*ops, source=None, sink="result 1"):
    """Operators in a row, each handing its table to the next."""
    starts = [source and f".{source}", *(f"{op.name}.example set output" for op in ops)]
    ends = [*(f"{op.name}.example set input" for op in ops), sink and f".{sink}"]
    return [*ops, *(f"{start} > {end}" for start, end in zip(starts, ends, strict=True) if start and end)]


def write(*parts, version="9.10.001", context="", name="process.rmp"):
    path = Path(name)
    root = Op("process", "Process", scope(*parts))
    path.write_text(f'<process version="{version}"><context>{context}</context>{root.xml}</process>', encoding="utf-8")
    return path


def sample(name="Golf"):
    return Op("retrieve", name, repository_entry=f"//Samples/data/{name}")


def stored(name="rows", **columns):
    pl.DataFrame(columns, strict=False).write_parquet(f"{name}.parquet")
    return Op("retrieve", name, repository_entry=f"//Local Repository/{name}")


def after(*ops, **options):
    """The result of the last step of operators in a row."""
    return list(kt.run(write(*piped(*ops), **options)).values())[-1]


def remarks(path, kind=None):
    return "\n".join(str(remark) for remark in translate(path).remarks if kind in (None, remark.kind))


def training(*ops):
    return scope(*piped(*ops, source="training set", sink=None), f"{ops[-1].name}.model > .model")


def scoring(*parts, score=None, suffix=""):
    """A testing subprocess."""
    apply, score = Op("apply_model", f"Apply{suffix}"), score or Op("performance", f"Score{suffix}")
    wires = f".model > {apply.name}.model; .test set > {apply.name}.unlabelled data"
    return scope(
        apply, score, wires, f"{apply.name}.labelled data > {score.name}.labelled data",
        f"{score.name}.performance > .performance 1; {score.name}.example set > .test set results", *parts,
    )  # fmt: skip


def validation(*ops, name="Validation", score=None, **parameters):
    parameters = {"number_of_folds": 3, "use_local_random_seed": True, "local_random_seed": 7} | parameters
    return Op(
        "concurrency:cross_validation", name, training(*ops), scoring(score=score, suffix=f" {name}"), **parameters
    )
