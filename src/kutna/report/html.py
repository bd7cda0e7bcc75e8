"""The HTML report: one file that needs no network."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from importlib.metadata import version
from pathlib import Path

from kutna.charts.theme import captions
from kutna.core.display import Excerpt, excerpts
from kutna.core.files import replacing
from kutna.core.result import Chart, Result
from kutna.report.sections import Report, Section, body_and_appendix
from kutna.report.steps import outcome_section, spoken_name

# A command's option in a sentence, which must not break after its dashes.
_OPTION = re.compile(r"((?<![\w-])--[a-z]+)\b")
_FIGURE = re.compile(r"[-+]?[\d,.]+[%×]?( to [-+]?[\d,.]+%?)?|")
# What a chart keeps of its top margin once its title is set in the page.
_TOP_MARGIN = 14
_MOST_FULL_CHARTS = 6


@dataclass(frozen=True)
class _Figure:
    """A chart whose title and note are set as ordinary text, which wraps on a phone and can be searched."""

    title: str
    note: str
    chart: Chart

    @classmethod
    def of(cls, chart: Chart) -> "_Figure":
        layout = {key: value for key, value in chart["layout"].items() if key != "title"}
        margin = layout["margin"]
        layout |= {"margin": margin | {"t": _TOP_MARGIN}, "height": layout["height"] - margin["t"] + _TOP_MARGIN}
        return cls(*captions(chart), {"data": chart["data"], "layout": layout})


@dataclass(frozen=True)
class _Part:
    section: Section
    figures: list[_Figure]
    tables: list[Excerpt]

    @property
    def is_gallery(self) -> bool:
        """Whether it has so many plain bar charts, such as one for each column, that they are set two abreast."""
        kinds = {trace["type"] for figure in self.figures for trace in figure.chart["data"]}
        return len(self.figures) > _MOST_FULL_CHARTS and kinds == {"bar"}


def write_result(result: Result, path: Path) -> None:
    if isinstance(result, Report):
        write_report(result.title, result.subtitle, result.sections, path)
    else:
        title = spoken_name(result.step.name or result.step.operator.name)
        write_report(title, "", [outcome_section("", result)], path)


def write_report(title: str, subtitle: str, sections: Sequence[Section], path: Path) -> None:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("kutna.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"options_apart": _OPTION.split, "figure_columns": _figure_columns}
    body, appendix = map(_chapters, body_and_appendix(sections))
    has_charts = any(part.figures for chapter in (*body, *appendix) for part in chapter)
    script = resources.files("plotly") / "package_data" / "plotly.min.js"
    page = templates.get_template("report.html").render(
        title=title,
        subtitle=subtitle,
        body=body,
        appendix=appendix,
        version=version("kutna"),
        plotly=script.read_text(encoding="utf-8") if has_charts else "",
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def _chapters(sections: Sequence[Section]) -> list[list[_Part]]:
    """Each section that has a main heading, with those that go on from it."""
    chapters: list[list[_Part]] = []
    for section in sections:
        if not chapters or (section.title and not section.is_minor):
            chapters.append([])
        figures = list(map(_Figure.of, section.content.chart_specs()))
        chapters[-1].append(_Part(section, figures, [table for table in excerpts(section.content) if table.rows]))
    return chapters


def _figure_columns(table: Excerpt) -> list[bool]:
    """Which columns are set flush right: numbers, and text such as `43%`. The first names the row."""
    _, *columns = zip(table.numeric, zip(*table.rows, strict=True), strict=True)
    return [False, *(numeric or all(map(_FIGURE.fullmatch, texts)) for numeric, texts in columns)]
