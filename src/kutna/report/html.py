"""The HTML report: one file that needs no network."""

from collections.abc import Sequence
from importlib import resources
from importlib.metadata import version
from pathlib import Path

from kutna.core.display import excerpts
from kutna.core.files import replacing
from kutna.core.result import Result
from kutna.report.sections import Report, Section


def write_result(result: Result, path: Path) -> None:
    if isinstance(result, Report):
        write_report(result.title, result.subtitle, result.sections, path)
    else:
        step = result.step
        write_report((step.name or step.operator.name).replace("_", " ").capitalize(), "", [Section("", result)], path)


def write_report(title: str, subtitle: str, sections: Sequence[Section], path: Path) -> None:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("kutna.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    parts = [(section, section.content.chart_specs(), excerpts(section.content)) for section in sections]
    script = resources.files("plotly") / "package_data" / "plotly.min.js"
    page = templates.get_template("report.html").render(
        title=title,
        subtitle=subtitle,
        parts=parts,
        version=version("kutna"),
        plotly=script.read_text(encoding="utf-8") if any(charts for _, charts, _ in parts) else "",
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
