"""`kutna ops`."""

from itertools import groupby

from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from kutna.cli.terminal import show_json
from kutna.core.operator import find_operator, operators
from kutna.process.reference import FAMILIES, entry
from kutna.process.schema import process_schema


def explain(name: str | None, schema: bool, as_json: bool) -> None:
    if schema:
        show_json(process_schema())
    elif as_json:
        show_json(entry(find_operator(name)) if name else [entry(operator) for operator in operators().values()])
    elif name:
        _one(name)
    else:
        _all()


def _all() -> None:
    grid = Grid.grid(padding=(0, 2))
    by_family = sorted(operators().values(), key=lambda operator: list(FAMILIES).index(operator.family))
    for title, members in groupby(by_family, lambda operator: FAMILIES[operator.family]):
        grid.add_row(Text(f"\n{title}", "bold"))
        for operator in sorted(members, key=lambda operator: operator.name):
            grid.add_row(Text(f"  {operator.name}", "cyan"), Text(operator.doc.short_description or ""))
    Console().print(grid)


def _one(name: str) -> None:
    console, about = Console(), entry(find_operator(name))
    console.print(Text(f"{about['signature']}\n", "bold"), Text(f"{about['summary']}\n"), sep="\n")
    console.print(Text(f"{about['description']}\n"))
    grid = Grid.grid(padding=(0, 2))
    for port in about["inputs"]:
        grid.add_row(Text(port["name"], "cyan"), Text(f"{port['help']} [input: {port['type']}]"))
    for setting in about["settings"]:
        grid.add_row(Text(setting["name"], "cyan"), Text(f"{setting['help']} [{setting['shown']}]"))
    console.print(grid, Text(f"\nKind: {about['kind']}\n\n{about['example']}"))
