"""Everything that one running studio holds."""

import secrets
import threading
from pathlib import Path

from kutna.core.errors import KutnaError
from kutna.studio import tasks
from kutna.studio.catalogue import operator_infos
from kutna.studio.documents import Documents
from kutna.studio.errors import Cancelled, NotFound
from kutna.studio.folder import PROCESS_SUFFIXES, Folder
from kutna.studio.messages import Mine, Mining, NewProcess, ProcessFile, Run, Save, Saved, Status
from kutna.studio.passwords import Passwords
from kutna.studio.session import Session
from kutna.studio.worker import Job, Worker

# Only the processes that ran last keep their results in memory.
_MOST_WITH_RESULTS = 4


class Miner:
    def __init__(self, job: Job[Mining]) -> None:
        self.id, self._job = secrets.token_hex(8), job

    @property
    def status(self) -> Mining:
        if not self._job.outcome.done():
            state = "cancelled" if self._job.cancelled else "running"
            return Mining.model_validate({"id": self.id, "state": state, "progress": self._job.progress})
        try:
            return self._job.outcome.result().model_copy(update={"id": self.id})
        except KutnaError as error:
            return Mining(id=self.id, state="failed", message=str(error))
        except Cancelled:
            return Mining(id=self.id, state="cancelled")

    def cancel(self) -> Mining:
        self._job.cancel()
        return self.status


class Workspace:
    def __init__(self, root: Path) -> None:
        self.folder, self.passwords = Folder(root), Passwords()
        self.documents, self.worker = Documents(self.folder, self.passwords), Worker(self.folder.root)
        # Requests that imported operators side by side could lock each other up.
        operator_infos()
        self._sessions: dict[Path, Session] = {}
        self._ran: list[Session] = []
        self._miners: dict[str, Miner] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        for session in list(self._ran):
            session.cancel()
        self.worker.close()

    def session(self, path: str) -> Session:
        file = self.documents.place(path)
        with self._lock:
            return self._sessions.setdefault(file, Session(file, self.folder.root, self.worker, self.passwords))

    def open(self, path: str) -> ProcessFile:
        file = self.folder.file(path, *PROCESS_SUFFIXES)
        if file.suffix.lower() != ".rmp":
            return self.documents.open(file)
        draft, remarks = self.worker.call(tasks.convert_rapidminer, file)
        converted = self.documents.create(NewProcess(name=file.stem, document=draft, beside=path))
        return converted.model_copy(update={"remarks": remarks})

    def save(self, path: str, edit: Save) -> Saved:
        session = self.session(path)
        revision = self.documents.save(session.file, edit)
        session.announce()
        return Saved(revision=revision)

    def rename(self, path: str, name: str) -> ProcessFile:
        """The results move with the file."""
        session = self.session(path)
        with self._lock:
            file = self.documents.rename(session.file, name)
            self._sessions[file] = self._sessions.pop(session.file)
            session.file = file
        return self.documents.open(file)

    def run(self, path: str, wanted: Run) -> Status:
        session = self.session(path)
        with self._lock:
            self._ran = [session, *(other for other in self._ran if other is not session)]
            for older in self._ran[_MOST_WITH_RESULTS:]:
                older.release()
        return session.run(wanted)

    def start_mining(self, wanted: Mine) -> Mining:
        self.passwords.taken_from(wanted.reader.op, wanted.reader.settings)
        miner = Miner(self.worker.start(tasks.mine, wanted, self.folder.root))
        self._miners[miner.id] = miner
        return miner.status

    def miner(self, id: str) -> Miner:
        if id not in self._miners:
            raise NotFound("That mining was started before the studio was. Start it again.")
        return self._miners[id]
