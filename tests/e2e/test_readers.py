"""Each reader, on pastes with invented figures. test_doctor.py reads real ones where present."""

import json

import pytest

OSU = "# OSU MPI {} Test v7.4\n# Size   {}\n8   {}\n"
PERFTEST = """
                    RDMA_Write {} Test
 Dual-port       : OFF          Device         : mlx5_1
 #bytes  #iterations  {}
 65536   5000         {}
"""
LATENCY = "t_min[usec] t_max[usec] t_typical[usec] t_avg[usec] t_stdev[usec]"
RATE = "BW peak[{0}] BW average[{0}] MsgRate[Mpps]"
NVBANDWIDTH = """nvbandwidth Version: v0.8
Device 0: Example (00000000:11:00)
Device 1: Example (00000000:12:00)
Running device_to_device_memcpy_{0}_ce.
memcpy CE GPU(row) {1} GPU(column) bandwidth (GB/s)
           0         1
 0       N/A     20.50
 1     10.25       N/A

SUM device_to_device_memcpy_{0}_ce 30.75
"""


def imported(user, text):
    user.gpupath("import", user.write(text, "paste.txt"), "-o", "out")
    return user.rows()


@pytest.mark.parametrize(
    "text, benchmark, figure",
    [
        (OSU.format("Bandwidth", "Bandwidth (MB/s)", "1250.00"), "bw", 1.25),
        (OSU.format("Bi-Directional Bandwidth", "Bandwidth (MB/s)", "2500.00"), "bibw", 2.5),
        (OSU.format("Latency", "Avg Latency(us)", "1.75"), "latency", 1.75),
        (PERFTEST.format("BW", RATE.format("Gb/sec"), "99.00 96.00 0.183105"), "bw", 12),
        # perftest's MB is 2^20 bytes.
        (PERFTEST.format("BW", RATE.format("MB/sec"), "1100.00 1000.00 0.016000"), "bw", 1.048576),
        (PERFTEST.format("Latency", LATENCY, "7.00 9.00 7.50 7.50 0.10"), "latency", 7.5),
    ],
)
def test_a_figure_is_read_in_its_own_unit(user, text, benchmark, figure):
    (row,) = imported(user, text)
    assert row["benchmark"] == benchmark
    column = "latency_us" if benchmark == "latency" else "bandwidth_gb_s"
    assert float(row[column]) == pytest.approx(figure, rel=1e-5)


def test_perftests_device_is_kept_without_a_ucx_setting(user):
    imported(user, PERFTEST.format("BW", RATE.format("Gb/sec"), "99.00 96.00 0.183105"))
    assert "mlx5_1" in user.gpupath("show", "out").stdout
    assert "UCX_" not in (user.directory / "out/measurements.jsonl").read_text()


@pytest.mark.parametrize(
    "access, arrow, from_0", [("write", "<-", 20.5), ("read", "->", 10.25)]
)
def test_nvbandwidths_row_is_the_gpu_that_copies(user, access, arrow, from_0):
    rows = imported(user, NVBANDWIDTH.format(access, arrow))
    by_source = {row["src_gpu"]: float(row["bandwidth_gb_s"]) for row in rows}
    assert by_source == {"0": from_0, "1": 30.75 - from_0}


def test_nvbandwidths_json(user):
    test = {
        "name": "device_to_host_memcpy_sm",
        "bandwidth_description": "memcpy SM CPU(row) <- GPU(column) bandwidth (GB/s)",
        "bandwidth_matrix": [["25.5", "12.75"]],
    }
    # As nvbandwidth lays it out.
    text = json.dumps({"nvbandwidth": {"testcases": [test]}}, indent="\t", separators=(",", " : "))
    rows = imported(user, text)
    assert [(row["direction"], row["engine"], float(row["bandwidth_gb_s"])) for row in rows] == [
        ("d2h", "sm", 25.5),
        ("d2h", "sm", 12.75),
    ]


@pytest.mark.parametrize("distance, rules", [("PIX", []), ("SYS", ["gdr-distance"])])
def test_nvidia_smis_distances(user, distance, rules):
    text = f"\tGPU0\tNIC0\tCPU Affinity\nGPU0\t X \t{distance}\t0-7\nNIC0\t{distance}\t X \n"
    found = json.loads(user.gpupath("doctor", "--json", user.write(text, "topo.txt")).stdout)
    assert [each["rule"] for each in found["findings"]] == rules
