"""Start-up, as whole processes: importing, the help, and `mine` with and without compiled kernels.

Bytecode is compiled first. The target is at most twice `import polars`, and 30 s for the first `mine`.
"""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import seconds

import kutna


def python(*arguments, **environment):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=os.environ | environment)


compileall.compile_dir(Path(kutna.__file__).parent, quiet=1)
print("\n## Start-up\n\n| Command | Time | Against `import polars` |\n|---|---|---|")
bare = seconds(lambda: python("-c", "import polars"), 9)[0]
for name, arguments in {
    "import kutna": ["-c", "import kutna"],
    "import kutna; kutna.read": ["-c", "import kutna; kutna.read"],
    "kutna --help": ["-m", "kutna", "--help"],
}.items():
    took = seconds(lambda arguments=arguments: python(*arguments), 9)[0]
    print(f"| `{name}` | {took:.2f} s | {took / bare:.2f}× |")

with tempfile.TemporaryDirectory() as folder:
    for name in ("first run, which compiles", "later run"):
        start = time.perf_counter()
        python("-m", "kutna", "mine", "sample:customers", "--out", f"{folder}/out", "--force", NUMBA_CACHE_DIR=folder)
        print(f"| `kutna mine sample:customers`, {name} | {time.perf_counter() - start:.1f} s | |")
