"""Operators. A typed function and its docstring are the whole declaration; everything else is derived here."""

from __future__ import annotations

import functools
import importlib
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, SimpleNamespace, UnionType
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, get_args, get_type_hints

from kutna.core.errors import KutnaError, located, unknown
from kutna.core.execute import execute
from kutna.core.kinds import Kind
from kutna.core.model import Model
from kutna.core.plain import plain
from kutna.core.process import Step
from kutna.core.result import Result
from kutna.core.settings import Setting
from kutna.core.state import State
from kutna.core.streaming.streamed import Streamed
from kutna.core.table import Table

if TYPE_CHECKING:
    from docstring_parser import Docstring

P = ParamSpec("P")
R = TypeVar("R", bound=Result)
# These two are given the step's settings as attributes, with defaults filled in.
KindRule = Kind | Callable[[Any], Kind]
Conditions = Callable[[Table, Any], Iterable[Iterable[str]]]
Twins = Callable[[Table, Mapping[str, Any]], list[str]]


@dataclass(frozen=True)
class Port:
    """One input of an operator."""

    name: str
    accepts: tuple[type, ...]
    required: bool
    many: bool

    @property
    def noun(self) -> str:
        return self.accepts[0].__name__.lower()


class Operator:
    def __init__(
        self,
        function: Callable[..., Any],
        kind: KindRule,
        gives: type[Result] | None,
        conditions: Conditions | None,
        twins: Twins | None = None,
        rowwise: bool = False,
    ) -> None:
        self.function, self.name = function, function.__name__
        self.family = function.__module__.split(".")[1]
        self.kind_rule, self._conditions, self.twins, self._rowwise = kind, conditions, twins, rowwise
        self._signature = inspect.signature(function)
        hints = get_type_hints(function, include_extras=True)
        self.gives: type[Result] = gives or hints["return"]
        self.ports: list[Port] = []
        self.settings: dict[str, Setting] = {}
        for name, parameter in self._signature.parameters.items():
            options = get_args(hints[name]) if isinstance(hints[name], UnionType) else (hints[name],)
            if isinstance(options[0], type) and issubclass(options[0], Result):
                accepts = tuple(option for option in options if option is not NoneType)
                self.ports.append(
                    Port(name, accepts, NoneType not in options, many=parameter.kind is parameter.VAR_POSITIONAL)
                )
            else:
                self.settings[name] = Setting(name, hints[name], parameter.default)

    @functools.cached_property
    def doc(self) -> Docstring:
        from docstring_parser import DocstringStyle, parse

        return parse(inspect.getdoc(self.function) or "", DocstringStyle.GOOGLE)

    @property
    def help(self) -> dict[str, str]:
        """What the docstring says of each input and setting."""
        return {param.arg_name.lstrip("*"): " ".join((param.description or "").split()) for param in self.doc.params}

    def kind(self, settings: Mapping[str, Any]) -> Kind:
        return self.kind_rule if isinstance(self.kind_rule, Kind) else self.kind_rule(self._with_defaults(settings))

    def conditions(self, table: Table, settings: Mapping[str, Any]) -> Iterable[Iterable[str]]:
        return self._conditions(table, self._with_defaults(settings)) if self._conditions else ()

    def validate(self, settings: Mapping[str, Any], folder: Path | None = None) -> dict[str, Any]:
        """The settings in their declared types and order, less those that equal their defaults."""
        for name in settings:
            if name not in self.settings:
                raise unknown("setting", name, self.settings)
        valid = {}
        for name, setting in self.settings.items():
            if name in settings:
                value = setting.validate(settings[name], folder)
                if not isinstance(value, str | int | float | list | tuple | NoneType) or plain(value) != plain(
                    setting.default
                ):
                    valid[name] = value
            elif setting.required:
                raise KutnaError(f"The setting {name} is required. {self.help[name]}")
        return valid

    def wire(self, given: Sequence[type]) -> None:
        """Check the kinds of value on the inputs."""
        ports = self.ports_for(len(given))
        if len(given) != len(ports) or len(given) < sum(port.required for port in self.ports):
            wanted = ", ".join("one or more " * port.many + port.name for port in self.ports) or "none"
            raise KutnaError(f"It was given {len(given)} input{'s' * (len(given) != 1)}, but its inputs are: {wanted}.")
        for port, found in zip(ports, given, strict=True):
            if not issubclass(found, port.accepts):
                outputs = getattr(found, "output_names", ())
                advice = f" Use one of its outputs: {', '.join(outputs)}." if outputs else ""
                advice = advice or f" It takes: {self.help[port.name]}"
                noun = next((c.__name__ for c in (Table, Model, Result) if issubclass(found, c)), found.__name__)
                raise KutnaError(f"The input {port.name!r} must be a {port.noun}, not a {noun.lower()}.{advice}")

    def ports_for(self, count: int) -> list[Port]:
        """The port that each of `count` inputs goes to."""
        extra = count - len(self.ports)
        return [each for port in self.ports for each in [port] * (1 + extra * port.many)][:count]

    def call(self, inputs: Sequence[Any], settings: Mapping[str, Any]) -> Any:
        """The bare function, with no validation and no lineage."""
        if self._rowwise and isinstance(table := inputs[0], Streamed):
            change = functools.partial(self.function, **settings)
            return table.map(change).described(change(table.template))
        if any(port.many for port in self.ports):
            return self.function(*inputs, **settings)
        return self.function(**{port.name: value for port, value in zip(self.ports, inputs, strict=False)}, **settings)

    def run(self, inputs: Sequence[Any], settings: Mapping[str, Any], name: str | None = None) -> Result:
        """Run it as a step of a process."""
        with located(Step(self, {}, name=name).title):
            self.wire([type(value) for value in inputs])
            links = tuple(value.link for value in inputs if value.link is not None)
            return execute(Step(self, self.validate(settings), links, name), inputs)

    def __call__(self, *args: Any, **kwargs: Any) -> Result:
        with located(Step(self, {}).title):
            for name in kwargs:
                if name not in self._signature.parameters:
                    raise unknown("setting", name, self.settings)
            try:
                given = self._signature.bind_partial(*args, **kwargs).arguments
            except TypeError as error:
                raise KutnaError(f"The call does not fit: {error}. Give settings by name.") from None
        inputs = [
            _as_input(value, port)
            for port in self.ports
            for value in (given.pop(port.name, ()) if port.many else [given.pop(port.name, None)])
            if value is not None
        ]
        return self.run(inputs, given)

    def _with_defaults(self, settings: Mapping[str, Any]) -> SimpleNamespace:
        return SimpleNamespace(**{name: setting.default for name, setting in self.settings.items()} | dict(settings))


def table_operator(
    kind: KindRule, conditions: Conditions | None = None, twins: Twins | None = None, rowwise: bool = False
) -> Callable[[Callable[P, Table | State]], Callable[P, Table]]:
    """Declare an operator that gives a table. A learned one returns its fitted state instead.

    A filter gives `conditions`: for each of its conditions, the columns whose values it reads (a test for missing does
    not count). That is how validation tells a filter on the label from one on the population. A filter that
    drops duplicates gives `twins`, the columns that it compares, so that validation keeps equal rows in one fold.

    A `rowwise` operator is run on each part of a streamed table. It must keep every row, and say nothing of their
    values. `core/streaming/parts.py` has the other ways to stream.
    """
    return lambda function: _public(Operator(function, kind, Table, conditions, twins, rowwise))


def model_operator(function: Callable[P, State]) -> Callable[P, Model]:
    """Declare an operator that gives a model. It returns the fitted state."""
    return _public(Operator(function, Kind.MODEL, Model, None))


def result_operator(function: Callable[P, R]) -> Callable[P, R]:
    """Declare an operator whose outcome is used as it is: a description, a score, a chart."""
    return _public(Operator(function, Kind.RESULT, None, None))


def find_operator(name: str) -> Operator:
    package = importlib.import_module("kutna")
    found = getattr(getattr(package, name), "operator", None) if name in package.__all__ else None
    if not isinstance(found, Operator):
        raise unknown("operator", name, operators())
    return found


def operators() -> dict[str, Operator]:
    """Every operator on the export list."""
    package = importlib.import_module("kutna")
    exports = (getattr(getattr(package, name), "operator", None) for name in package.__all__)
    return {export.name: export for export in exports if isinstance(export, Operator)}


def _public(operator: Operator) -> Callable[..., Any]:
    @functools.wraps(operator.function)
    def public(*args: Any, **kwargs: Any) -> Result:
        return operator(*args, **kwargs)

    signature = inspect.signature(operator.function).replace(return_annotation=operator.gives)
    vars(public).update(operator=operator, __signature__=signature)
    return public


def _as_input(value: Any, port: Port) -> Any:
    """A frame, an array or a path stands for the table that `read` would give."""
    unfit_for_any_result = Result in port.accepts and not isinstance(value, (Result, *port.accepts))
    if unfit_for_any_result or (Table in port.accepts and not (isinstance(value, Result) and value.link)):
        source = value.frame if isinstance(value, Table) else value
        return find_operator("read")(source)
    return value
