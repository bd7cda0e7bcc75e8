"""`Result`: what every operator returns."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import polars as pl

from kutna.core.errors import KutnaError
from kutna.core.plain import plain
from kutna.core.process import Link, Process, Step

if TYPE_CHECKING:
    from plotly.graph_objects import Figure
    from rich.console import RenderableType

# A Plotly figure as plain data: {"data": [...], "layout": {...}}. Building one costs no import and no validation.
Chart = dict[str, Any]


class Result:
    """Sentences, numbers, tables and charts, with the steps that made them. Immutable.

    `charts` is a function, so that nothing is drawn until someone looks.
    """

    # The outputs that a process file can name as `step.output`.
    output_names: ClassVar[tuple[str, ...]] = ()
    link: Link | None = None

    def __init__(
        self,
        frame: pl.DataFrame | None = None,
        *,
        metrics: Mapping[str, Any] | None = None,
        findings: Iterable[str] = (),
        tables: Mapping[str, pl.DataFrame] | None = None,
        charts: Callable[[], Sequence[Chart]] = tuple,
        outputs: Mapping[str, Result] | None = None,
    ) -> None:
        self._frame = frame
        self._metrics = metrics or {}
        self._findings = tuple(findings)
        self._tables = tables or {}
        self._charts = charts
        self._outputs = outputs or {}

    @property
    def _content(self) -> Result:
        """The result that holds what is shown. A model builds it on first use."""
        return self

    @property
    def frame(self) -> pl.DataFrame:
        """The main table."""
        frame = self._content._frame
        return pl.DataFrame() if frame is None else frame.clone()

    @property
    def metrics(self) -> dict[str, Any]:
        """The headline numbers, by name."""
        return dict(plain(self._content._metrics))

    @property
    def findings(self) -> list[str]:
        """What the result means, in plain sentences."""
        return list(self._content._findings)

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """Further tables, by title."""
        return {title: frame.clone() for title, frame in self._content._tables.items()}

    @property
    def charts(self) -> list[Figure]:
        """Plotly figures."""
        from plotly.graph_objects import Figure

        return [Figure(chart) for chart in self.chart_specs()]

    def chart_specs(self) -> list[Chart]:
        """The charts as plain Plotly specifications."""
        return list(self._content._charts())

    @property
    def outputs(self) -> dict[str, Result]:
        """The values that this result carries, such as the parts of a split."""
        if self.link is None:
            return dict(self._outputs)
        return {name: value.linked(Link(self.link.step, name)) for name, value in self._outputs.items()}

    @property
    def process(self) -> Process:
        """The steps that made this value."""
        return Process.ending_in([self.step])

    @property
    def step(self) -> Step:
        if self.link is None:
            raise KutnaError("This value was not made by an operator. Start from kt.read(...).")
        return self.link.step

    def named(self, name: str) -> Self:
        """The same value, with its step given this name in the process."""
        return self._with_step(replace(self.step, name=name))

    def frozen(self) -> Self:
        """The same value, with its step exempt from refitting in validation. Every score below it says so."""
        return self._with_step(replace(self.step, freeze=True))

    def remarking(self, *findings: str) -> Self:
        """The same value and step, with further sentences from whoever chose that step."""
        value = copy.copy(self)
        value._findings = (*self._findings, *findings)
        return value

    def to_dict(self) -> dict[str, Any]:
        """Everything but the charts, as JSON values."""
        tables = {title: frame.to_dicts() for title, frame in self.tables.items()}
        content = {"findings": self.findings, "metrics": self.metrics, "frame": self.frame.to_dicts(), "tables": tables}
        return dict(plain(content, strict=True))

    def linked(self, link: Link) -> Self:
        """The same value, as the outcome of a step."""
        value = copy.copy(self)
        value.link = link
        return value

    def _with_step(self, step: Step) -> Self:
        assert self.link is not None
        return self.linked(replace(self.link, step=step))

    def __repr__(self) -> str:
        from kutna.core.display import as_text

        return as_text(self)

    def for_terminal(self, width: int) -> RenderableType:
        from kutna.core.display import for_terminal

        return for_terminal(self, width)

    def __rich__(self) -> RenderableType:
        from rich import get_console

        return self.for_terminal(get_console().width)

    def _repr_html_(self) -> str:
        from kutna.core.display import as_html

        return as_html(self)

    def _ipython_display_(self) -> None:
        from kutna.core.display import show_in_notebook

        show_in_notebook(self)
