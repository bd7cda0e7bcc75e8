"""Terms and topics in free text."""

import polars as pl

import kutna as kt
from kutna.auto.unlabelled.survey import Part, Survey
from kutna.core.columns import CATEGORICAL
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.core.words import count, listed, percent, quoted
from kutna.report.sections import Section
from kutna.text.languages import likeliest_language

_MOST_COLUMNS, _MOST_CONTRASTS, _MOST_CLASSES = 2, 3, 6
_CHARACTERS, _MOST_DOCUMENTS = 5_000_000, 20_000
_FEWEST_DOCUMENTS, _MOST_TOPICS = 12, 8
# The log-likelihood ratio that a phrase or a telling term needs, which chance passes about once in a million times.
_CLEAR = 24


def find(survey: Survey) -> list[Part]:
    table = survey.table
    sizes = {name: int(table[name].str.len_bytes().sum()) for name in table.pick(None, ["text"])}
    names = sorted((name for name in sizes if sizes[name]), key=lambda name: -sizes[name])[:_MOST_COLUMNS]
    return [part for name in names for part in _of_column(survey, name, sizes[name] / len(table))]


def _of_column(survey: Survey, name: str, length: float) -> list[Part]:
    rows = survey.sampled(survey.table, min(_MOST_DOCUMENTS, int(_CHARACTERS / length)), "sampled_texts")
    words = kt.tokenize(rows, name, numbers=False)
    if not words[name].list.len().sum():
        return []
    language = likeliest_language(kt.vocabulary(words, name).frame["term"][:50])
    tokens = kt.tokenize(rows, name, language=language, stop_words=True, numbers=False, min_length=2).named("words")
    if not tokens[name].list.len().sum():
        return []
    terms, texts = kt.vocabulary(tokens, name).named("terms"), int(rows[name].count())
    commonest = terms.frame.sort("documents", "count", descending=True, maintain_order=True).head(5)
    shares = [
        f"{term!r} ({percent(min(1, n / texts))}{' of the texts' * (not at)})"
        for at, (term, n) in enumerate(commonest.select("term", "documents").rows())
    ]
    headlines = [f"The commonest words in {name!r} are {listed(shares)}."]
    if texts == 1:
        headlines = [f"The commonest words are {quoted(commonest['term'])}."]
    phrases = terms.tables["Collocations"].filter(pl.col("log_likelihood") > _CLEAR, pl.col("count") > 2).head(8)
    pairs = [f"{phrase!r} ({count(n, 'time')})" for phrase, n in phrases.select("collocation", "count").rows()]
    held, different = count(texts, "text holds", "texts hold"), count(terms.metrics["terms"], "different word")
    findings = [
        f"Apart from numbers and {language.capitalize()} stop words, {held} {different}.",
        *[f"These come as a pair far more often than by chance: {listed(pairs, 8)}."] * bool(pairs),
    ]
    contrasts = [found for column in survey.categories[:_MOST_CONTRASTS] if (found := _contrast(tokens, name, column))]
    headlines += [sentence for _, sentence in contrasts[:1]]
    findings += [sentence for _, sentence in contrasts]
    checked = _checked_topics(tokens, name, texts, survey.seed)
    themes = checked.frame.filter("holds") if checked else pl.DataFrame()
    if checked and len(themes):
        leading = ["/".join(words.split(", ")[:3]) for words in themes["terms"]]
        headlines.append(f"The texts have {count(len(themes), 'recurring topic')}: {listed(leading, _MOST_TOPICS)}.")
        findings += checked.findings
    section = Section(
        f"What the texts in {name} are about",
        Result(
            findings=[*findings, *survey.sample_note(rows)],
            charts=lambda: [terms.chart_specs()[0], *(checked.chart_specs() if checked else [])],
        ),
    )
    return [
        Part(
            headlines,
            nothing="recurring topics" if checked and not len(themes) else None,
            why="The words that half of the texts suggested as topics did not go together in the other half.",
            section=section,
            ends=[terms, *(found for found, _ in contrasts), *([checked] if checked else [])],
            metrics={"topics": len(themes)},
            figures={"topics" if len(themes) > 1 else "topic": str(len(themes))} if len(themes) else {},
        )
    ]


def _contrast(tokens: Table, name: str, column: str) -> tuple[Result, str] | None:
    """The words that mark the texts of each category of a column, if any do."""
    if tokens[column].n_unique() > _MOST_CLASSES:
        return None
    classes = tokens if tokens.types[column] in CATEGORICAL else kt.set_type(tokens, {column: "nominal"})
    found = kt.vocabulary(kt.set_role(classes, {column: "label"}), name).named("telling_terms")
    telling = found.tables.get("Telling terms")
    if telling is None or not (telling["log_likelihood"] > _CLEAR).any():
        return None
    marks = [
        f"{quoted(own['term'][:3])} where it is {own['class'][0]!r}"
        for own in telling.partition_by("class", maintain_order=True)
    ]
    return found, f"The words differ by {column!r}. Most typical are {'; '.join(marks)}."


def _checked_topics(tokens: Table, name: str, texts: int, seed: int) -> Result | None:
    if texts < _FEWEST_DOCUMENTS:
        return None
    train, test = kt.split(tokens, (0.5, 0.5), sampling="shuffled", seed=seed).named("text_halves")
    k = max(3, min(_MOST_TOPICS, round(texts**0.5 / 2)))
    return kt.check_topics(kt.topics(train, k, column=name, seed=seed).named("topics"), test, seed=seed).named("themes")
