"""Text Processing. A collection of documents is a table with a text column, and each inner operator is a step on it."""

import re
from dataclasses import replace
from typing import Any

from kutna.prepare.formula.syntax import quoted_text
from kutna.process.rapidminer import java
from kutna.process.rapidminer.call import Call, Ports, as_kind, numbered
from kutna.process.rapidminer.finding import last_part, listing
from kutna.process.rapidminer.graph import Unconnected, Unsupported
from kutna.process.rapidminer.registry import maps
from kutna.process.rapidminer.selection import selection
from kutna.process.rapidminer.values import Rows, Value, each_of

_PRUNING = "prune_* prunde_below_percent"
_VECTORS = "The terms are held in one vector column, and not in a column each."
_TERMS = "terms"
_WEIGHTINGS: dict[str, dict[str, Any]] = {
    "TF-IDF": {"idf": "ln"},
    "Term Frequency": {"weighting": "count", "unit_length": True},
    "Term Occurrences": {"weighting": "count"},
    "Binary Term Occurrences": {"weighting": "binary"},
}
_LANGUAGES = ("english", "german", "french", "czech", "arabic")


def _is_cut(call: Call, rows: Rows) -> bool:
    return call.graph.step_of(rows.ref).op in ("tokenize", "ngrams")


def _on_tokens(call: Call, **settings: Any) -> Rows:
    """A document that has not been cut is one token."""
    whole = {} if _is_cut(call, call.rows) else {"pattern": "(?s).+", "into": _TERMS}
    return call.then(call.rows, "tokenize", **{"lowercase": False} | whole | settings)


def _between(separator: str) -> str:
    """The pattern for what lies between matches of `separator`."""
    if found := re.fullmatch(r"\[(\^?)((?:\\.|[^\]\\])+)\]", separator):
        return f"[{'' if found[1] else '^'}{found[2]}]+"
    if separator in (r"\s", r"\W"):
        return f"{separator.swapcase()}+"
    if len(character := java.literal(separator) or "") == 1:
        return f"[^{java.in_brackets(character)}]+"
    raise Unsupported("Kutna describes a token, and can turn round only a separator of single characters.")


@maps("text:tokenize", "tokenize", harmless="characters expression language max_token_length")
def tokenize(call: Call) -> Rows:
    mode = call.choice(
        "mode", ("non letters", "specify characters", "regular expression", "linguistic sentences", "linguistic tokens")
    )
    if mode == "specify characters":
        pattern = f"[^{java.in_brackets(call.text('characters', '.:'))}]+"
    elif mode == "regular expression":
        pattern = _between(java.regex(call.text("expression")).removesuffix("+"))
    else:
        pattern = {"non letters": r"\p{L}+", "linguistic sentences": r"[^.!?\s][^.!?]*"}.get(mode, r"\w+")
    if _is_cut(call, call.rows):
        raise Unsupported("Kutna does not cut tokens a second time.")
    return call.then(call.rows, "tokenize", pattern=pattern, lowercase=False, into=_TERMS)


@maps("text:transform_cases", "tokenize derive_each")
def transform_cases(call: Call) -> Rows:
    if call.choice("transform_to", ("lower case", "upper case")) == "upper case":
        call.cannot("transform_to", "the terms are in lower case")
    if _is_cut(call, call.rows):
        return call.then(call.rows, "tokenize")
    return call.then(call.rows, "derive_each", formula="lower({column})", types=["text"])


@maps(
    " ".join(f"text:filter_stopwords_{language}" for language in _LANGUAGES),
    "tokenize",
    harmless="stop_word_list",
    differs="The list of stop words is Kutna's own.",
)
def filter_stopwords(call: Call) -> Rows:
    return _on_tokens(call, stop_words=call.node.type.rpartition("_")[2])


@maps("text:filter_by_length", "tokenize")
def filter_by_length(call: Call) -> Rows:
    return _on_tokens(call, min_length=max(1, call.whole("min_chars", 4)), max_length=call.whole("max_chars", 25))


@maps(
    "text:stem_porter text:stem_snowball text:stem_lovins text:stem_german",
    "tokenize",
    differs="The stems are Snowball's.",
)
def stem(call: Call) -> Rows:
    language = call.text("language", "german" if call.node.type.endswith("german") else "english").lower()
    return _on_tokens(call, reduce="stem", language=language, lowercase=True)


@maps("text:generate_n_grams_terms", "ngrams", differs="The words of an n-gram are joined by a space.")
def generate_n_grams(call: Call) -> Rows:
    return call.then(call.rows, "ngrams", n=call.whole("max_length", 2), shortest=1)


@maps(
    "text:generate_n_grams_characters",
    "ngrams",
    assumed={"keep_terms": False},
    differs="An n-gram may reach from one word into the next.",
)
def generate_character_n_grams(call: Call) -> Rows:
    return call.then(call.rows, "ngrams", n=call.whole("length", 3), unit="character")


@maps("text:replace_tokens", "replace_text")
def replace_tokens(call: Call) -> Rows:
    rows = call.rows
    if _is_cut(call, rows):
        raise Unsupported("Kutna replaces text only before it is cut into tokens.")
    for find, by in call.pairs("replace_dictionary"):
        rows = call.then(
            rows, "replace_text", columns="text", find=java.regex(find), replace=java.replacement(by), regex=True
        )
    return rows


@maps("text:create_document", "read", harmless="label_type label_value")
def create_document(call: Call) -> Rows:
    label = {"label": [call.text("label_value")]} if call.flag("add label") else {}
    source = {"text": [call.text("text", "")], **label}
    return Rows(call.step("read", source=source, types={"text": "text"}, label="label" if label else None).ref)


def _as_text(call: Call) -> Rows:
    """The table with the columns that are to be read as text."""
    weights = call.pairs("specify_weights")
    if not call.flag("select_attributes_and_weights"):
        return call.rows
    if len({weight for _, weight in weights}) > 1:
        call.cannot("specify_weights", "all the columns count alike")
    return call.then(call.rows, "set_type", part="text", types={name: "text" for name, _ in weights})


@maps("text:data_to_documents", "set_type")
def data_to_documents(call: Call) -> Rows:
    return _as_text(call)


def _together(call: Call, tables: list[Rows]) -> Rows:
    if not tables:
        raise Unconnected
    return tables[0] if len(tables) == 1 else call.then(tables[0], "append", *tables[1:], part="together")


def _documents(call: Call) -> Rows:
    return _together(call, [as_kind(value, Rows) for value in each_of(*numbered(call.inputs, "documents").values())])


@maps("text:documents_to_data", harmless="*", differs="The text keeps the name of its column.")
def documents_to_data(call: Call) -> Rows:
    return _documents(call)


def _vectors(call: Call, rows: Rows) -> Ports:
    if not call.flag("add_meta_information", True):
        rows = call.then(rows, "select", part="text only", columns="text")
    if call.flag("keep_text"):
        call.cannot("keep_text", "the vector takes the place of the text")
    tokens = as_kind(next(iter(call.inner(0, {"document": rows}).values()), rows), Rows)
    if not _is_cut(call, tokens):
        tokens = call.then(tokens, "tokenize", part="whole", pattern="(?s).+", lowercase=False, into=_TERMS)
    settings = {"column": _TERMS} | call.pick("vector_creation", _WEIGHTINGS) | _pruning(call)
    if words := call.optional("word list"):
        # A model puts its own vocabulary in, if the step is the very same as in its training.
        learned = call.graph.step_of(words.ref).inputs[0]
        twin = (step for step in call.graph.steps.values() if step.op == "vectorize" and step.inputs == (learned,))
        settings = next((step.settings for step in twin), settings)
        call.remark(
            "method", "Its own table has these rows' vocabulary. A model uses the one that it was trained with."
        )
    made = call.then(tokens, "vectorize", **settings) if call.flag("create_word_vector", True) else tokens
    listed: Value = words or call.step("vocabulary", tokens, part="words", spare=True, column=_TERMS)
    return {"table": replace(made, roles=rows.roles), "word list": listed}


def _pruning(call: Call) -> dict[str, Any]:
    method = call.choice("prune_method", ("none", "percentual", "absolute", "by ranking"))
    if method == "percentual":
        below = call.number(call.first_of("prune_below_percent", "prunde_below_percent"), 3)
        return {"min_share": below / 100, "max_share": call.number("prune_above_percent", 30) / 100}
    if method == "absolute":
        return {
            "min_documents": max(1, call.whole("prune_below_absolute", 1)),
            "max_documents": call.whole("prune_above_absolute", 2**31 - 1),
        }
    if method == "by ranking":
        call.cannot("prune_method", "all terms are kept")
    return {}


@maps("text:process_document_from_data", "tokenize vectorize", harmless=_PRUNING, differs=_VECTORS)
def process_documents_from_data(call: Call) -> Ports:
    return _vectors(call, _as_text(call))


@maps("text:process_documents", "tokenize vectorize", harmless=_PRUNING, differs=_VECTORS)
def process_documents(call: Call) -> Ports:
    return _vectors(call, _documents(call))


def _read_documents(call: Call, location: str, pattern: str = "*", part: str = "") -> Rows:
    name, folders = last_part(location), call.graph.places.sources
    found = (path for folder in folders for path in listing(folder) if path.name.casefold() == name.casefold())
    path = next(found, None)
    if path is None:
        call.remark("source", f"No file or folder {name!r} was found beside the process or in --data.")
    source = path / pattern if path and pattern != "*" else path or folders[0] / name
    return Rows(call.step("read_documents", part=part, source=str(source)).ref)


_READING = "extract_text_only use_file_extension_as_type content_type encoding"


@maps("text:read_document", "read_documents", harmless=_READING)
def read_document(call: Call) -> Rows:
    return _read_documents(call, call.text("file"))


@maps(
    "text:process_document_from_file",
    "read_documents tokenize vectorize",
    harmless=f"{_PRUNING} {_READING}",
    differs=_VECTORS,
)
def process_documents_from_files(call: Call) -> Ports:
    tables, pattern = [], re.split(r"[/\\]", call.text("file_pattern", "*"))[-1].strip(".") or "*"
    for label, folder in call.pairs("text_directories"):
        documents = _read_documents(call, folder, pattern, "files")
        tables.append(call.then(documents, "derive", part="class", formulas={"label": quoted_text(label)}))
    rows = call.then(_together(call, tables), "set_role", part="roles", roles={"label": "label", "path": "meta"})
    return _vectors(call, replace(rows, roles={"label": "label"}))


@maps(
    "model_simulator:text_vectorization",
    "tokenize vectorize",
    harmless="keep?original store* apply?pruning document?class?attribute max?number?of?new?columns",
    assumed={"add sentiment": False, "add language": False},
    differs=_VECTORS,
)
def text_vectorization(call: Call) -> Ports:
    chosen, most = selection(call), call.whole("max number of new columns", 1000)
    rows = call.then(call.rows, "set_type", part="text", types={"nominal": "text"}, columns=chosen.columns)
    tokens = call.then(rows, "tokenize", part="tokens", column=chosen.columns)
    return call.prepared(call.then(tokens, "vectorize", max_terms=most if call.flag("apply pruning", True) else None))


@maps(
    "generate_tfidf",
    "derive_each",
    harmless="calculate_term_frequencies",
    differs="Counts are not divided by the length of their document first.",
)
def generate_tfidf(call: Call) -> Rows:
    formula = "{column} * ln(count(*) / count_if({column} > 0))"
    return call.then(call.rows, "derive_each", formula=f"coalesce({formula}, 0)", types=["integer", "real"])
