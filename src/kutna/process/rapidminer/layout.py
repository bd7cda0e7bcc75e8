"""Canvas positions. Top-level operators keep their places, and make room for the steps that were nested in them."""

from collections import Counter

from kutna.process.draft import Note, Position
from kutna.process.rapidminer.document import Node
from kutna.process.rapidminer.graph import Step

# From one step to the next on Kutna's canvas, and how much larger that is than in RapidMiner.
_ACROSS, _DOWN = 184, 152
_WIDER, _TALLER = _ACROSS / 134, _DOWN / 102


class Layout:
    def __init__(self, root: Node, steps: dict[str, Step]) -> None:
        cells = _cells(steps)
        places = _places(root)
        # The further columns and rows that the operators at each x and each y need.
        self._columns: dict[float, int] = {}
        self._rows: dict[float, int] = {}
        for name, (column, row) in cells.items():
            at = places[steps[name].block.name]
            self._columns[at.x] = max(column, self._columns.get(at.x, 0))
            self._rows[at.y] = max(row, self._rows.get(at.y, 0))
        self.positions: dict[str, Position] = {}
        for name, (column, row) in cells.items():
            at = places[steps[name].block.name]
            self.positions[name] = Position(x=self._x(at.x) + column * _ACROSS, y=self._y(at.y) + row * _DOWN)
        self.notes = [self._stretched(note) for note in root.scopes[0].notes]
        if root.description:
            self.notes.append(Note(text=root.description, x=self._x(45), y=-220, width=3 * _ACROSS, height=200))

    def _x(self, x: float) -> int:
        return round(x * _WIDER + _ACROSS * sum(more for at, more in self._columns.items() if at < x))

    def _y(self, y: float) -> int:
        return round(y * _TALLER + _DOWN * sum(more for at, more in self._rows.items() if at < y))

    def _stretched(self, note: Note) -> Note:
        x, y = self._x(note.x), self._y(note.y)
        return Note(
            text=note.text, x=x, y=y, width=self._x(note.x + note.width) - x, height=self._y(note.y + note.height) - y
        )


def _cells(steps: dict[str, Step]) -> dict[str, tuple[int, int]]:
    """Each step's column and row among those of its top-level operator."""
    cells: dict[str, tuple[int, int]] = {}
    filled: Counter[tuple[str, int]] = Counter()
    for name, step in steps.items():
        above = (ref.partition(".")[0] for ref in step.inputs)
        column = max((cells[each][0] + 1 for each in above if steps[each].block is step.block), default=0)
        cells[name] = column, filled[step.block.name, column]
        filled[step.block.name, column] += 1
    return cells


def _places(root: Node) -> dict[str, Position]:
    """Operators with no position go in a row below the others."""
    nodes = root.scopes[0].nodes
    places = {node.name: node.position for node in nodes if node.position}
    below = max((at.y + 136 for at in places.values()), default=34)
    unplaced = (node.name for node in nodes if not node.position)
    return places | {name: Position(x=45 + 134 * column, y=below) for column, name in enumerate(unplaced)}
