"""The observed path, under the real UCX."""

import pytest
from conftest import DRIVER, MPIRUN, column, needs_cuda_mpi, rig_vm


@needs_cuda_mpi
@pytest.mark.parametrize("size", [64, 2**22])
@pytest.mark.parametrize("transport", ["auto", "ipc", "staged", "tcp"])
def test_the_path_agrees_with_the_drivers_byte_counters(user, transport, size):
    user.simulate()
    flags = ["-m", f"{size}:{size}", "-i", 2, "-x", 0, "-W", 50, "--transport", transport]
    out = user.gpupath("bw", *flags, "--path", "D", "D", under=[*MPIRUN, "-n", 2]).stdout
    path = out.split()[-1]
    # Two windows are timed and one is verified. Filling and checking copy a few messages more.
    copied = {way: count // (10 * size) * 10 for way, count in user.copied_bytes().items()}
    direct = path == "ipc"
    assert path in ("ipc", "staged", "eager")
    assert copied == {"d2d": 150 * direct, "d2h": 150 * (not direct), "h2d": 150 * (not direct)}
    if size > 64:
        assert direct == (transport in ("auto", "ipc"))


@needs_cuda_mpi
def test_a_path_that_was_not_taken_fails_and_says_what_ran(user):
    user.simulate()
    rows = user.run(
        "transports: {blocked: {path: ipc, env: {UCX_TLS: 'sm,self,cuda_copy'}}}\n"
        "tests: [{benchmark: bw, memory: [D-D, H-H], size: 1MiB}]",
        status=1,
    )
    assert [(row["status"], row["path"]) for row in rows] == [("failed", "staged"), ("ok", "shm")]
    assert "was staged over shm" in rows[0]["reason"] and "UCX_TLS=" in rows[0]["reason"]


def test_asking_for_gdr_without_a_nic_yields_no_gdr_result(user):
    if DRIVER:
        user.simulate(claims_gdr=1)
    rows = user.run("tests: [{benchmark: bw, memory: [D-D, H-H], transport: gdr, size: 1MiB}]")
    assert {(row["status"], row["path"]) for row in rows} == {("skipped", "")}


def test_host_memory_is_observed_and_an_unknown_variable_is_reported(user):
    rows = user.run(
        "transports: {shm: {env: {UCX_RNDV_TRESH: 1}}, tcp: , staged: }\n"
        "tests: [{benchmark: [bw, latency], size: [8, 1MiB]}]"
    )
    assert column(rows, "path") == ["shm"] * 4 + ["tcp"] * 4 + ["shm"] * 4
    (warning,) = [line for line in user.last.stdout.splitlines() if "did not use" in line]
    assert "UCX_RNDV_TRESH" in warning


def test_verbs_over_soft_roce_are_observed_as_rdma_with_counters(user):
    user.env["UCX_UD_VERBS_ETH_DGID_CHECK"] = "n"
    user.run(
        "timeout: 3min\n" "tests: [{benchmark: bw, transport: rdma, size: [8, 256KiB], window: 4}]",
        under=rig_vm(),
    )
    for case in user.cases():
        assert case["path"] == "rdma" and case["devices"][0].endswith("/rxe0:1")
        counted = case["placements"][0]["counters"]["rxe0:1"]
        assert counted["tx_packets"] >= case["operations"] * 4 and "retransmits" in counted
