"""A whole default run on each shape of inbox, beside the fastest peer."""

import functools
import statistics
from collections.abc import Iterator
from pathlib import Path

from harness import INGESTCTL
from peers import peers_for, run_peer
from shapes import MAIN, SECONDARY, Shape, files_of

from bench import PROGRAMS, Bench, Figure, Usage, case, check_table, deliver, measure, time_ratio

MEBIBYTES = 256
FRONTS = {"CLI": [INGESTCTL, "run"], "C API": [PROGRAMS / "bench-embed"]}


def load(bench: Bench, shape: Shape, files: list[Path], front: str = "CLI") -> tuple[Usage, int]:
    """What the run used, and the bytes of Parquet that it wrote."""
    sink = {"type": "delta", "path": "tables/t", "partition_by": [shape.partition_by]}
    project = bench.project(files[: shape.earlier], {"sink": sink} if shape.partition_by else None)
    if shape.earlier:
        measure(project, *FRONTS[front])
    deliver(project, files[shape.earlier :])
    return measure(project, *FRONTS[front]), check_table(project, shape.total_rows)


def against_peers(shape: Shape, bench: Bench) -> Iterator[Figure]:
    is_main = shape in MAIN
    shape = shape.scaled(bench.scale)
    files, peers = files_of(bench, shape), peers_for(shape)
    # An untimed round warms the peers up, and drops those that are far behind.
    first = {name: run_peer(peer, shape, bench.project(files)) for name, peer in peers.items()}
    best = min(seconds for seconds, _ in first.values())
    theirs = {name: [] for name, (seconds, _) in first.items() if seconds < 2 * best}
    ours = {front: [] for front in FRONTS if front == "CLI" or not shape.partition_by}
    for _ in range(bench.rounds):
        for front, runs in ours.items():
            runs.append(load(bench, shape, files, front))
        for name, timings in theirs.items():
            timings.append(run_peer(peers[name], shape, bench.project(files))[0])

    fastest = min(theirs, key=lambda name: statistics.median(theirs[name]))
    for front, runs in ours.items():
        seconds = [usage.seconds for usage, _ in runs]
        yield time_ratio(f"time, {front}", seconds, fastest, theirs[fastest], 0.5 if is_main else 1)
    peak = max(usage.mebibytes for runs in ours.values() for usage, _ in runs)
    input_size = sum(file.stat().st_size for file in files)
    yield Figure("peak memory", peak, MEBIBYTES, " MiB", f"{input_size / 1e6:.0f} MB of input")
    if is_main and shape.format != "object":
        size, their_size = max(size for _, size in ours["CLI"]), first[fastest][1]
        detail = f"{size / 1e6:.1f} MB; {fastest} {their_size / 1e6:.1f} MB"
        yield Figure("Parquet size", size / their_size, 1.1, detail=detail)


def ten_times(shape: Shape, bench: Bench) -> Iterator[Figure]:
    small, large = shape.scaled(bench.scale), shape.scaled(bench.scale * 10)
    small_files, large_files = files_of(bench, small), files_of(bench, large)
    growth = large.total_rows / small.total_rows
    expected, runs = [], []
    for _ in range(min(bench.rounds, 3)):
        expected.append(load(bench, small, small_files)[0].seconds * growth)
        runs.append(load(bench, large, large_files)[0])
    yield time_ratio("time for each row", [run.seconds for run in runs], "linear", expected, 1.2)
    yield Figure("peak memory", max(run.mebibytes for run in runs), MEBIBYTES, " MiB")


for each in MAIN + SECONDARY:
    case(each.name, each.about)(functools.partial(against_peers, each))
for each in MAIN:
    case(f"10x-{each.name}", f"{each.about}, ten times over")(functools.partial(ten_times, each))
