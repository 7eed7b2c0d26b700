"""Across namespace hosts."""

from conftest import GPUPATH, MPIRUN, column, needs_cuda_mpi, rig_hosts


def hosts_of(case):
    return [each["hostname"] for each in case["placements"]]


def test_bytes_cross_the_link_between_two_hosts(user):
    user.env["RIG_RATE"] = "200mbit"
    rows = user.run(
        "sampling: {max_time: 500ms}\n"
        "tests: [{benchmark: bw, transport: [auto, tcp], size: 1MiB}]",
        "--hosts",
        "node1,node2",
        under=rig_hosts(),
    )
    assert [hosts_of(case) for case in user.cases()] == [["node1", "node2"]] * 2
    for row in rows:
        # Only an upper bound: a busy machine can slow the flow, but never speed up the link.
        assert 0 < float(row["bandwidth_gb_s"]) <= 0.025
        assert int(row["window"]) < 64
        assert (row["path"], row["devices"]) == ("tcp", "tcp/eth0")
        assert "the byte counters agree" in row["path_evidence"]


def test_a_hostfile_may_leave_out_the_drivers_host_and_list_any_order(user):
    hostfile = user.write("\ufeffnode3 slots=1\r\n# spare\r\nnode2\r\n", "hosts")
    user.run(
        "tests: [{benchmark: latency, scope: [inter-node, intra-node], size: 8}]",
        "--hostfile",
        hostfile,
        under=rig_hosts(3),
    )
    assert [hosts_of(case) for case in user.cases()] == [
        ["node3", "node2"],
        ["node3", "node3"],
        ["node2", "node2"],
    ]


@needs_cuda_mpi
def test_only_one_host_needs_a_gpu(user):
    user.simulate(host="node2")
    user.run(
        "tests: [{benchmark: bw, memory: [D-D, D-H, H-D], size: 1MiB}]",
        "--hosts",
        "node[1-2]",
        under=rig_hosts(),
    )
    cases = user.cases()
    assert column(cases, "status") == ["skipped", "ok", "ok"]
    assert "no usable GPU on node1" in cases[0]["reason"]
    assert [hosts_of(case) for case in cases[1:]] == [["node2", "node1"], ["node1", "node2"]]


def test_a_run_in_place_spans_hosts(user):
    rows = user.run(
        "tests: [{benchmark: bw, transport: [shm, tcp], size: 8}]",
        under=[*rig_hosts(), *MPIRUN, "--bind-to", "none", "-n", 2, "--host", "node1,node2"],
    )
    assert [(row["transport"], row["dst_host"]) for row in rows if row["status"] == "ok"] == [
        ("tcp", "node2")
    ]


def test_an_unreachable_host_is_named(user):
    script = 'ip -n "$RIG_NAME-node2" link set eth0 down && exec "$0" run --hosts node1,node2'
    error = user.shell(*rig_hosts(), "sh", "-c", script, GPUPATH, status=3).stderr
    assert "cannot probe node2" in error and "No route to host" in error
