"""Process files as the canvas edits them. An edit is saved only over the text that it started from."""

import hashlib
import os
import threading
from dataclasses import dataclass
from pathlib import Path

from kutna.core.confinement import confined
from kutna.core.errors import KutnaError
from kutna.core.files import reading, replacing
from kutna.core.process import Process
from kutna.export.python import python_script
from kutna.process.checking import Review
from kutna.process.draft import Draft
from kutna.process.file import MOST_BYTES, steps_in
from kutna.process.rewriting import parsed
from kutna.studio.catalogue import example_text
from kutna.studio.errors import Conflict, NotFound
from kutna.studio.folder import YAML_SUFFIXES, Folder, checked_name, free_place
from kutna.studio.messages import Code, NewProcess, ProcessFile, Save
from kutna.studio.passwords import Passwords


@dataclass(frozen=True)
class Text:
    """A process file's content at one moment, or `None` if there is no such file."""

    file: Path
    content: bytes | None

    @classmethod
    def of(cls, file: Path) -> "Text":
        if not os.path.isfile(file):  # noqa: PTH113 - `is_file` raises at a name that is too long.
            return cls(file, None)
        with reading(file), file.open("rb") as opened:
            return cls(file, opened.read(MOST_BYTES + 1))

    @property
    def revision(self) -> str:
        return "" if self.content is None else hashlib.sha256(self.content).hexdigest()[:20]

    @property
    def yaml(self) -> str:
        if self.content is None:
            raise NotFound(f"There is no file {self.file.name}. It may have been moved or deleted.")
        try:
            return self.content.decode()
        except UnicodeDecodeError:
            raise KutnaError(f"{self.file.name} is not UTF-8 text. Save it as UTF-8 in an editor.") from None

    @property
    def draft(self) -> Draft:
        text = self.yaml
        try:
            return Draft.of(parsed(text))
        except KutnaError as error:
            raise KutnaError(f"{self.file.name}: {error}") from None

    @property
    def entries(self) -> dict[str, dict[str, object]]:
        """The steps just as `kutna run` would get them."""
        return steps_in(parsed(self.yaml))

    def review(self, root: Path) -> Review:
        with confined(root):
            return Review(self.entries, self.file.parent)


class Documents:
    def __init__(self, folder: Folder, passwords: Passwords) -> None:
        self._folder, self._passwords = folder, passwords
        self._lock = threading.Lock()

    def place(self, path: str) -> Path:
        return self._folder.place(path, *YAML_SUFFIXES)

    def open(self, file: Path) -> ProcessFile:
        text = Text.of(file)
        return ProcessFile(path=self._folder.path_of(file), revision=text.revision, document=self._safe(text.draft))

    def create(self, wanted: NewProcess) -> ProcessFile:
        name = wanted.name if "name" in wanted.model_fields_set else wanted.example or wanted.name
        text = example_text(wanted.example) if wanted.example else self._safe(wanted.document or Draft()).as_yaml()
        with self._lock:
            file = free_place(self._folder.folder_of(wanted.beside) / _file_name(name))
            _write(file, text)
        return self.open(file)

    def save(self, file: Path, edit: Save) -> str:
        """Returns the new revision."""
        draft = self._safe(edit.document)
        with self._lock:
            earlier = Text.of(file)
            _require_unchanged(earlier, edit.revision)
            try:
                earlier.draft  # noqa: B018 - Only a process can be edited in place.
                text = draft.as_yaml(earlier.yaml)
            except KutnaError:
                text = draft.as_yaml()
            # Writing the text out takes a moment, in which an editor may have saved.
            _require_unchanged(Text.of(file), edit.revision)
            if text.encode() != earlier.content:
                _write(file, text)
            return Text(file, text.encode()).revision

    def rename(self, file: Path, name: str) -> Path:
        target = file.with_name(_file_name(name))
        with self._lock, reading(file):
            # Where letter case does not count, a new spelling names the same file.
            if os.path.lexists(target) and (target.is_symlink() or not target.samefile(file)):
                raise KutnaError(f"There is a file {target.name} already. Choose another name.")
            return file.rename(target)

    def code(self, path: str) -> Code:
        text = Text.of(self.place(path))
        review = text.review(self._folder.root)
        script = python_script(Process(review.steps), text.file)
        omitted = [f"# Left out, as it cannot run: {name!r}\n" for name in (*review.problems, *review.waiting)]
        return Code(yaml=text.yaml, python="".join(omitted) + script)

    def _safe(self, draft: Draft) -> Draft:
        steps = [
            step.model_copy(update={"settings": self._passwords.taken_from(step.op, step.settings)})
            for step in draft.steps
        ]
        return draft.model_copy(update={"steps": steps})


def _require_unchanged(text: Text, revision: str) -> None:
    if text.revision != revision:
        what = "moved or deleted" if text.content is None else "changed on disk or in another tab"
        raise Conflict(f"{text.file.name} was {what}, so this edit is not saved.", text.revision)


def _write(file: Path, text: str) -> None:
    parsed(text)  # A file past the limits could not be opened again.
    with replacing(file) as draft:
        draft.write_bytes(text.encode())


def _file_name(name: str) -> str:
    name = checked_name(name.strip())
    return name if name.lower().endswith(YAML_SUFFIXES) else f"{name}.yaml"
