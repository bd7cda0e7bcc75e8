"""What the studio adds to the computation itself, through its real server and worker. The target is 100 ms."""

import itertools
import statistics
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import polars as pl
from harness import seconds

import kutna as kt
from kutna.studio.server import serving

ROWS, COLUMNS = 1_000_000, 20
STEPS = [
    {"name": "wine", "op": "read", "settings": {"source": "sample:wine"}},
    {"name": "filled", "op": "replace_missing", "inputs": ["wine"]},
    {"name": "clean", "op": "normalize", "inputs": ["filled"]},
    {"name": "tree", "op": "decision_tree", "inputs": ["clean"]},
    {"name": "score", "op": "cross_validate", "inputs": ["tree"]},
]


class Page:
    """The requests that the browser makes."""

    def __init__(self, client, steps):
        self.client = client
        placed = [step | {"position": {"x": 200 * place, "y": 0}} for place, step in enumerate(steps)]
        self.process = self.ask("POST", "processes", {"document": {"steps": placed}})

    def ask(self, method, route, body=None, **query):
        return self.client.request(method, f"/api/{route}", json=body, params=query).raise_for_status().json()

    def run(self):
        """Save, run, and fetch the last step's result."""
        path = self.process["path"]
        self.process |= self.ask("PUT", "process", self.process, path=path)
        status = self.ask("POST", "process/run", {}, path=path)
        while status["running"]:
            status = self.ask("GET", "process/status", path=path, after=status["stamp"])
        last = status["steps"][self.process["document"]["steps"][-1]["name"]]
        assert last["state"] == "done", last
        return self.ask("GET", f"results/{last['result']}")


def line(job, studio, alone):
    print(f"| {job} | {1000 * studio:.0f} ms | {1000 * alone:.0f} ms | {1000 * (studio - alone):.0f} ms |", flush=True)


def paging(client, folder):
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.normal(size=(ROWS, COLUMNS - 1))).with_columns(
        name=pl.Series(random.integers(0, ROWS, ROWS)).cast(pl.String) + " street"
    )
    frame.write_parquet(folder / "rows.parquet")
    page = Page(client, [{"name": "rows", "op": "read", "settings": {"source": "rows.parquet"}}])
    route = f"results/{page.run()['id']}/page"

    def fetch(**window):
        return page.ask("POST", route, {"first_row": int(random.integers(ROWS - 100)), **window})

    for job, window in (("", {}), (", sorted", {"sort": {"column": "column_0"}})):
        fetch(**window)
        times = []
        for _ in range(100):
            start = time.perf_counter()
            fetch(**window)
            times.append(time.perf_counter() - start)
        line(f"A page of 100 rows at random{job}: median of 100", statistics.median(times), 0)
        line(f"A page of 100 rows at random{job}: slowest of 100", max(times), 0)
    for kind, column in (("numbers", "column_0"), ("text", "name")):
        turns = itertools.cycle([True, False])
        line(
            f"The first page of a new sort by {kind}",
            seconds(lambda column=column, turns=turns: fetch(sort={"column": column, "descending": next(turns)}))[0],
            seconds(frame.lazy().select(pl.arg_sort_by(column, maintain_order=True)).collect)[0],
        )


def rerun(client):
    page, depths = Page(client, STEPS), itertools.cycle([3, 4])
    clean = kt.normalize(kt.replace_missing(kt.read("sample:wine")))

    def edit():
        page.process["document"]["steps"][3]["settings"]["max_depth"] = next(depths)
        return page.run()

    def compute():
        return kt.cross_validate(kt.decision_tree(clean, max_depth=next(depths)))

    page.run()
    compute()
    line(
        "Edit a tree, save, rerun it and its validation, fetch the score", seconds(edit, 20)[0], seconds(compute, 20)[0]
    )


def main():
    print(f"\n## The studio, with a table of {ROWS:,} rows and {COLUMNS} columns\n")
    print("| Job | In the studio | The computation alone | Added |\n|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder)) as address,
        httpx.Client(base_url=address.partition("/?")[0], trust_env=False, timeout=None) as client,
    ):
        client.get(address)
        paging(client, Path(folder))
        rerun(client)


if __name__ == "__main__":
    main()
