"""Patterns over namespace hosts. Figures are bounded only from above, where noise cannot reach."""

import pytest
from conftest import MPIRUN, column, needs_cuda_mpi, rig_hosts


def on_hosts(user, count, config, **options):
    return user.run(config, "--hosts", f"node[1-{count}]", under=rig_hosts(count), **options)


def test_senders_into_one_port_share_its_rate(user):
    user.env["RIG_RATE_1"] = "400mbit"
    rows = on_hosts(
        user, 4, "tests: [{benchmark: bw, pattern: incast, wait: sleep, duration: 2s, size: 256kB}]"
    )
    assert [len(row["flows"].split()) for row in rows] == [1, 2, 3]
    for row in rows:
        assert 0 < float(row["mean"]) <= 0.05 and row["dst_host"] == "node1"
        shares = map(float, row["flow_gb_s"].split())
        assert sum(shares) == pytest.approx(float(row["bandwidth_gb_s"]), rel=1e-4)
        assert len(row["over_time"].split()) > 1 and row["retransmits"] != ""
        assert float(row["dst_user_ms_per_gb"]) + float(row["dst_system_ms_per_gb"]) > 0


def test_a_sleeping_rank_costs_less_than_one_that_polls(user):
    user.env["RIG_RATE"] = "100mbit"
    poll, sleep = [
        float(row["src_user_ms_per_gb"]) + float(row["src_system_ms_per_gb"])
        for row in on_hosts(
            user, 2, "tests: [{benchmark: bw, wait: [poll, sleep], size: 1MiB, duration: 1s}]"
        )
    ]
    assert sleep < poll


def test_every_concurrent_pattern_moves_verified_data(user):
    rows = on_hosts(
        user,
        3,
        "tests: [{benchmark: bw, pattern: [multi-pair, ring, bisection, fan-out], wait: sleep,"
        " buffers: multiple, window: 4, size: 70001}]",
    )
    assert {(row["status"], row["path"]) for row in rows} == {("ok", "tcp")}
    assert set(column(rows, "pattern")) == {"multi-pair", "ring", "bisection", "fan-out"}
    assert all(float(row["messages_per_s"]) > 0 for row in rows)


@needs_cuda_mpi
def test_corruption_on_one_link_of_many_fails_the_case(user):
    user.simulate(gpus=4, fault="corrupt", fault_direction="d2d", fault_size=2**20)
    rows = user.run(
        "tests: [{benchmark: bw, pattern: multi-pair, memory: D-D, transport: ipc, window: 2,"
        " size: [1MiB, 2MiB]}]",
        status=1,
    )
    assert [(row["status"], row["path"]) for row in rows] == [("failed", ""), ("ok", "ipc")]
    assert "corrupt data" in rows[0]["reason"]


def test_eight_hosts_of_one_nic_finish_all_pairs_on_one_rail(user):
    rows = on_hosts(user, 8, "tests: [{benchmark: bw, pattern: all-pairs, wait: sleep, size: 4kB}]")
    pairs = [(r["rail"], r["src_host"], r["dst_host"]) for r in rows]
    assert len(pairs) == len(set(pairs)) == 8 * 7
    assert set(column(rows, "status")) == {"ok"}


def test_sixteen_ranks_on_eight_hosts_finish_a_ring(user):
    config = "tests: [{benchmark: bw, pattern: ring, ranks: 2, wait: sleep, size: 4kB}]"
    (row,) = on_hosts(user, 8, config)
    assert len(row["flows"].split()) == 16


def test_all_pairs_runs_in_place_too(user):
    launch = [*MPIRUN, "--bind-to", "none", "-n", 4, "--host", "node1,node2,node3,node4"]
    rows = user.run(
        "tests: [{benchmark: latency, pattern: all-pairs, wait: sleep}]",
        under=[*rig_hosts(4), *launch],
    )
    assert len([row for row in rows if row["status"] == "ok" and not row["retest"]]) == 6


def test_two_links_between_the_same_ranks_keep_their_own_pace(user):
    # Data and acknowledgements then travel each way, in no fixed order.
    config = "tests: [{benchmark: bw, pattern: ring, ranks: 1, size: [1kB, 64kB], duration: 300ms}]"
    user.env["RIG_RATE_2"] = "100mbit"
    rows = user.run(config, "--hosts", "node1,node2", under=rig_hosts())
    assert column(rows, "status") == ["ok", "ok"]
