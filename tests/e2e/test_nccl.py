"""NCCL's collectives, on its test double."""

import pytest
from conftest import MPIRUN, column, needs_driver, rig_hosts

pytestmark = needs_driver
ALLREDUCE = "tests: {benchmark: allreduce, library: nccl, size: 64KiB}"


@pytest.fixture(autouse=True)
def nccl(user):
    user.simulate(gpus=3)


def test_every_type_and_operation_is_verified_and_settings_are_axes(user):
    rows = user.run(
        "sampling: {max_time: 1ms}\ntransports: {t: {env: {NCCL_P2P_DISABLE: [0, 1]}}}\n"
        "tests: {benchmark: [allreduce, reduce-scatter, allgather], library: nccl, size: 4000,"
        " datatype: [half, bfloat16, int64], operation: [sum, min], in_place: [off, on]}"
    )
    assert column(rows, "status") == ["ok"] * 60
    assert {(row["transport"][-1], row["path"], row["carrier"]) for row in rows} == {
        ("0", "ipc", "ipc"),
        ("1", "staged", "shm"),
    }
    assert {(row["library_version"], row["simulated"]) for row in rows} == {("NCCL 2.30.4", "true")}
    # Three shares of 83 times 16 B.
    assert {row["size_bytes"] for row in rows if row["benchmark"] != "allreduce"} == {"3984"}


def test_without_the_library_its_cases_are_skipped(user):
    user.env["GPUPATH_NCCL"] = "absent.so"
    (row,) = user.run(ALLREDUCE)
    assert row["status"] == "skipped" and "NCCL cannot be loaded (absent.so" in row["reason"]


@pytest.mark.parametrize(
    "fault",
    [{"nccl_weight": 0}, {"nccl_weight": 2}, {"fault": "corrupt", "fault_direction": "d2d"}],
)
def test_a_missing_rank_a_doubled_one_and_corruption_fail_the_case(user, fault):
    user.simulate(**fault)
    (row,) = user.run(ALLREDUCE, status=1)
    assert "corrupt data arrived" in row["reason"] and row["busbw_gb_s"] == ""


def test_a_hang_names_the_rank_that_never_entered(user):
    user.simulate(fault="hang", fault_gpu=1)
    (row,) = user.run("timeout: 8s\n" + ALLREDUCE, status=1)
    assert "; rank 1 on " in row["reason"] and "never entered the collective" in row["reason"]


def test_gdr_that_became_sockets_fails(user):
    user.simulate(gpus=1)
    user.env["GPUPATH_SIM_NCCL_NET_node2"] = "Socket"
    config = ALLREDUCE.replace("nccl,", "nccl, transport: [auto, gdr],")
    auto, gdr = user.run(config, "--hosts", "node1,node2", under=rig_hosts(), status=1)
    assert (auto["status"], auto["path"], auto["carrier"]) == ("ok", "staged", "tcp")
    assert "asked for gdr, but the path was staged over tcp" in gdr["reason"]


def test_all_reduce_perf_prints_the_table_with_or_without_mpirun(user):
    flags = ["-b", "1K", "-e", "4K", "-f", 2, "-n", 2]
    for launcher, gpus in (([], 3), ([*MPIRUN, "-n", 3], 1)):
        out = user.gpupath("all_reduce_perf", *flags, "-g", gpus, under=launcher).stdout
        rows = [line.split() for line in out.splitlines() if not line.startswith("#")]
        assert [row[:5] + row[8::4] for row in rows] == [
            [str(size), str(size // 4), "float", "sum", "-1", "0", "0"]
            for size in (1024, 2048, 4096)
        ]
        assert out.count("#  Rank ") == 3 and "# Out of bounds values : 0 OK" in out
        assert "SIMULATED" in out
    user.simulate(nccl_weight=2)
    assert ": 6 FAILED" in user.gpupath("all_reduce_perf", *flags, "-g", 3, status=1).stdout
