"""The operators and examples that the studio offers."""

from functools import cache

from kutna.core.model import Model
from kutna.core.operator import Operator, operators
from kutna.core.result import Result
from kutna.core.table import Table
from kutna.process.examples import NAMES, example_path
from kutna.process.reference import FAMILIES, entry
from kutna.studio.messages import Example, Kind, OperatorInfo, PortInfo, SettingInfo


@cache
def operator_infos() -> list[OperatorInfo]:
    in_order = sorted(operators().values(), key=lambda operator: list(FAMILIES).index(operator.family))
    return list(map(_info, in_order))


def kind_of(value_type: type) -> Kind:
    return "table" if issubclass(value_type, Table) else "model" if issubclass(value_type, Model) else "result"


def draws(operator: Operator) -> bool:
    return operator.family == "plots"


def examples() -> list[Example]:
    """An example's first two lines are comments that hold its title and summary."""
    found = []
    for name in NAMES:
        title, summary = (line.removeprefix("# ") for line in example_text(name).splitlines()[:2])
        found.append(Example(name=name, title=title, summary=summary))
    return found


def example_text(name: str) -> str:
    return example_path(name).read_text(encoding="utf-8")


def _info(operator: Operator) -> OperatorInfo:
    said, help = entry(operator), operator.help
    return OperatorInfo(
        name=operator.name,
        family=said["family"],
        kind=said["kind"],
        summary=said["summary"],
        description=said["description"],
        inputs=[
            PortInfo(
                name=port.name,
                accepts=[kind_of(each) for each in port.accepts if issubclass(each, Result)],
                required=port.required,
                many=port.many,
                help=help[port.name],
            )
            for port in operator.ports
        ],
        gives=kind_of(operator.gives),
        outputs=said["outputs"],
        settings=[
            SettingInfo(name=name, json_schema=setting.schema, required=setting.required, help=help[name])
            for name, setting in operator.settings.items()
        ],
        draws=draws(operator),
    )
