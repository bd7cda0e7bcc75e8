"""Timing Kutna beside its peers: same data, same run, same cores."""

import statistics
import time


def seconds(call, repeats=5):
    """The median time of `call` after one warm-up, and its last result. Repeats stop once they have taken a second."""
    call()
    times = []
    while len(times) < repeats and sum(times) < 1:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def race(job, ours, peers, quality=None, repeats=5):
    """Print a Markdown row: our time, each peer's, and how many times faster we are than the fastest peer.

    `peers` maps names to calls. `quality(name, result)` gives a figure to print beside each time.
    """
    timed = {name: seconds(call, repeats) for name, call in {"Kutna": ours, **peers}.items()}
    cells = {
        name: f"{took:.3g} s" + (f" ({quality(name, result)})" if quality else "")
        for name, (took, result) in timed.items()
    }
    ratio = min(timed[name][0] for name in peers) / timed["Kutna"][0]
    others = "; ".join(f"{name} {cells[name]}" for name in sorted(peers, key=lambda name: timed[name][0]))
    print(f"| {job} | {cells['Kutna']} | {others} | {ratio:.2f}× |", flush=True)
    return ratio


def heading(title):
    print(f"\n## {title}\n\n| Job | Kutna | Peers, fastest first | Speed-up |\n|---|---|---|---|", flush=True)
