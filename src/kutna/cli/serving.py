"""`kutna studio`."""

import threading
import time
import webbrowser
from contextlib import suppress
from pathlib import Path

from kutna.cli.terminal import note
from kutna.core.memory import use_memory
from kutna.studio.server import serving


def serve(folder: Path, port: int | None, open_browser: bool, memory: str | None) -> None:
    with use_memory(memory), serving(folder, port) as address, suppress(KeyboardInterrupt):
        print(address, flush=True)
        note(f"The studio works in {folder.resolve()}. Open the address above, and stop it here with Ctrl+C.")
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        while True:
            time.sleep(3600)
