"""Figures against what the simulated driver and the ports counted. No bound depends on speed."""

import json
import statistics
from collections import namedtuple

import pytest
from conftest import MPIRUN, needs_cuda_mpi, needs_driver, rig_hosts

SIZE = 2**20
HOST = -1
Copy = namedtuple("Copy", "queued ends source destination")


def traced(user):
    """The copies of SIZE bytes, in order, with times in seconds."""
    lines = (user.directory / "trace").read_text().splitlines()
    return sorted(
        Copy(queued / 1e9, ends / 1e9, source, destination)
        for source, destination, size, queued, ends in (map(int, each.split()) for each in lines)
        if size == SIZE
    )


def stored(user):
    lines = (user.directory / "out/measurements.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def assert_the_figure_is_the_median_sample(row, timing):
    seconds = statistics.median(timing["sample_seconds"])
    expected = timing["bytes_per_operation"] / seconds / 1e9
    assert float(row["bandwidth_gb_s"]) == pytest.approx(expected, rel=1e-3)


@needs_cuda_mpi
@pytest.mark.parametrize("benchmark, count", [("bw", 40), ("bibw", 80), ("latency", 20)])
def test_a_pairs_time_spans_its_timed_copies_and_no_others(user, benchmark, count):
    user.simulate(trace=user.directory / "trace", link_mb_s=200)
    window = [] if benchmark == "latency" else ["-W", 4]
    flags = ["-m", f"{SIZE}:{SIZE}", "-i", 10, "-x", 0, *window, "--transport", "ipc", "D", "D"]
    figure = float(user.gpupath(benchmark, *flags, under=[*MPIRUN, "-n", 2]).stdout.split()[-1])
    seconds = count * (figure / 1e6 if benchmark == "latency" else SIZE / figure / 1e6)

    copies = traced(user)
    messages = [copy for copy in copies if HOST not in (copy.source, copy.destination)]
    timed, verified = messages[:count], messages[count:]
    assert len(verified) == count // 10
    filled = max(copy.queued for copy in copies if copy.queued < timed[0].queued)
    rounding = 1.001
    assert max(copy.ends for copy in timed) - timed[0].queued <= seconds * rounding
    assert seconds <= (verified[0].queued - filled) * rounding


@needs_driver
@pytest.mark.parametrize(
    "test, routes",
    [
        ("memcpy, gpus: all, direction: h2d", [(HOST, 0), (HOST, 1)]),
        ("memcpy, gpus: {ids: [1]}, direction: both", [(HOST, 1), (1, HOST)]),
        ("peer, gpus: {ids: [0, 1]}, direction: both", [(0, 1), (1, 0)]),
    ],
)
def test_each_flow_made_its_copies_in_one_common_window(user, test, routes):
    user.simulate(trace=user.directory / "trace", link_mb_s=200)
    row, *_ = user.run(f"tests: [{{benchmark: {test}, size: {SIZE}, duration: 500ms}}]")
    timing = stored(user)[0]["timing"]
    claimed = [flow["operations"] for flow in timing["flows"]]
    assert timing["bytes_per_operation"] == SIZE
    assert timing["operations"] == pytest.approx(sum(claimed))
    slice_seconds = timing["total_seconds"] / len(timing["sample_seconds"])
    in_samples = sum(slice_seconds / each for each in timing["sample_seconds"])
    assert timing["operations"] == pytest.approx(in_samples)
    assert_the_figure_is_the_median_sample(row, timing)

    copies = traced(user)

    def fits(start):
        inside = [copy for copy in copies if 0 <= copy.queued - start < timing["total_seconds"]]
        made = [sum(route == (c.source, c.destination) for c in inside) for route in routes]
        # A copy at either edge counts in part.
        return made == pytest.approx(claimed, abs=2)

    last_start = copies[-1].queued - timing["total_seconds"]
    assert any(fits(copy.queued) for copy in copies if copy.queued <= last_start)


@needs_driver
@pytest.mark.parametrize("memory, queues", [("pinned", True), ("pageable", False)])
def test_only_asynchronous_copies_are_queued_behind_each_other(user, memory, queues):
    user.simulate(trace=user.directory / "trace", link_mb_s=20)
    test = f"benchmark: memcpy, gpus: {{ids: [0]}}, direction: h2d, host_memory: {memory}"
    user.run(f"tests: [{{{test}, size: {SIZE}, duration: 300ms}}]")
    copies = traced(user)
    assert any(later.queued < copy.ends for copy, later in zip(copies, copies[1:])) == queues


@pytest.mark.parametrize("test", ["bw", "bibw", "latency", "bw, pattern: incast, ranks: 1"])
def test_the_ports_carried_the_bytes_that_were_timed(user, test):
    user.env["RIG_RATE"] = "400mbit"
    window = "" if test == "latency" else "window: 2, "
    rows = user.run(
        f"tests: [{{benchmark: {test}, transport: tcp, {window}size: {SIZE}, duration: 500ms}}]",
        "--hosts",
        "node1,node2,node3" if "incast" in test else "node1,node2",
        under=rig_hosts(3),
    )
    # Retests are stored after the planned cases.
    for row, measurement in zip(rows, stored(user)[: len(rows)], strict=True):
        timing, ends = measurement["timing"], measurement["placements"]
        sent = sum(end["cpu_use"]["sent_bytes"] for end in ends)
        assert sent == sum(end["cpu_use"]["received_bytes"] for end in ends)
        # Headers add a few percent. An end may read its counters one window late, or early.
        on_the_wire = sum(end["counters"]["eth0"]["tx_bytes"] for end in ends)
        assert sent - 2 * SIZE <= on_the_wire <= 1.1 * sent + 2 * SIZE

        # A latency's operation is half of a round trip, and its count is of round trips.
        timed = timing["operations"] * timing["bytes_per_operation"] * (1 + (test == "latency"))
        if timing.get("flows"):
            # Links that run at once also send before and after their common window.
            whole = sum(n for _, n in timing["single_operations"]["buckets"])
            assert timed <= whole * timing["bytes_per_operation"] <= sent
        else:
            assert timed == sent
        if test != "latency":
            assert_the_figure_is_the_median_sample(row, timing)
