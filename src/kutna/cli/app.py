"""The entry point: parsing, exit codes and a clean stop. Nothing heavy is imported until a command runs."""

import errno
import os
import signal
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from kutna.cli import commands
from kutna.cli.startup import LeanLightGBM
from kutna.core.errors import KutnaError

USER_FAULT, INTERRUPTED = 2, 130

app = App(
    name="kutna",
    help="A data-mining workbench. Start with: kutna mine FILE --label COLUMN",
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=False),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
for order, command in enumerate(commands.ALL):
    app.command(command, sort_key=order)


def invoke(arguments: Sequence[str]) -> int:
    """Run one command line, and give its exit code. A bug is left to raise."""
    try:
        app(list(arguments), exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        return _fail(f"{str(error).strip()} See kutna --help.", USER_FAULT)
    except KutnaError as error:
        return _fail(str(error), USER_FAULT)
    except MemoryError:
        return _fail("The machine ran out of memory. Use fewer rows or columns.", USER_FAULT)
    except BrokenPipeError:  # A reader such as `head` has all that it wants.
        return 0
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        return _fail("The disk is full, so the output is not complete. Free some space.", USER_FAULT)
    except KeyboardInterrupt:
        return _fail("Stopped. Nothing was left half-written.", INTERRUPTED)
    return 0


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    sys.meta_path.insert(0, LeanLightGBM())
    code = invoke(sys.argv[1:])
    if code == INTERRUPTED:
        os._exit(code)  # Waiting for other threads' kernels to end could take long.
    try:
        sys.stdout.flush()
    except OSError:
        os._exit(code)  # Python would try again on its way out, and complain.
    sys.exit(code)


def _fail(message: str, code: int) -> int:
    shown = "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in message)
    print(f"kutna: {shown}", file=sys.stderr, flush=True)
    return code
