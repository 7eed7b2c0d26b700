"""The doctor on text as people paste it."""

import json
import re

import pytest
from conftest import GPUPATH, ROOT, column

FIXTURES = ROOT / "tests/fixtures"
SHARED = ROOT.parent / "shared/data/pastes"


def paste(name):
    return (FIXTURES / f"pastes/{name}.txt").read_text()


def diagnose(user, text):
    process = user.start(GPUPATH, "doctor", "--json", user.write(text, "p.txt"))
    out, err = process.communicate(timeout=60)
    assert out, err
    found = json.loads(out)
    has_problem = "problem" in column(found["findings"], "severity")
    assert process.returncode == int(has_problem or found["verdict"] == "faulty")
    return found


def alarms(found):
    return sorted(each["rule"] for each in found["findings"] if each["severity"] != "note")


def figures(user, text):
    user.gpupath("import", user.write(text, "p.txt"), "-o", "out")
    return [float(each) for each in column(user.rows(), "bandwidth_gb_s")]


@pytest.mark.parametrize(
    "name, count, last",
    [
        ("osu-collective", 3, ("allgather", 4 * 4096, 16)),
        ("osu-nccl", 2, ("nccl_bw", 4 << 20, 10)),
        ("osu-one-sided", 1, ("get_bw", 1 << 20, 11)),
        ("nccl-tests", 2, ("allreduce", 1 << 30, 23)),
        ("ucx-perftest", 1, ("bw", 1 << 20, 20000 * 2**20 / 1e9)),
        ("qperf", 2, ("bw", 65536, 23.1 / 8)),
        ("bandwidth-test", 2, ("memcpy", 32_000_000, 26.1)),
        ("p2p-test", 4, ("peer", 160_000_000, 12.5)),
        ("nvbandwidth", 1, ("memcpy", 512 << 20, 25.25)),
    ],
)
def test_each_tools_figures_are_imported(user, name, count, last):
    user.gpupath("import", FIXTURES / f"pastes/{name}.txt", "-o", "out")
    rows = user.rows()
    figure = rows[-1]["latency_us" if name == "osu-collective" else "bandwidth_gb_s"]
    assert (len(rows), rows[-1]["benchmark"], int(rows[-1]["size_bytes"])) == (count, *last[:2])
    assert float(figure) == pytest.approx(last[2], rel=1e-4)


@pytest.mark.parametrize(
    "columns, benchmark, ranks",
    [
        ("1048576 262144 float sum 20.97 50.00 87.50 2e-07 21 50 87 2e-07", "allreduce", "8"),
        ("1048576 65536 float none -1 20.97 50.00 37.50 0 21 50 37 0", "allgather", "4"),
        ("1048576 65536 float none -1 20.97 50.00 37.50 0 21 50 37 N/A", "alltoall", "4"),
        ("1048576 65536 float sum -1 20.97 50.00 37.50 0 21 50 37 0", "reduce-scatter", "4"),
    ],
)
def test_a_bare_row_of_nccl_tests_shows_its_collective(user, columns, benchmark, ranks):
    user.gpupath("import", user.write(columns + "\n"), "-o", "out")
    (row,) = user.rows()
    assert (row["benchmark"], row["ranks"]) == (benchmark, ranks)
    assert float(row["algbw_gb_s"]) == pytest.approx(50, rel=1e-3)


PREFIXES = [
    "> > ",
    "# ",
    "2030-01-02T03:04:05.678Z ",
    "2030-01-02 03:04:05,678 - job - INFO - ",
    "Jan  2 03:04:05 ash1 job[12]: ",
    "[pod/worker-0/main] ",
    "ash1: ",
    " 3: ",
    "[1,0]<stdout>:",
]


@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_prefix_changes_nothing_that_is_read(user, prefix):
    text = "".join(path.read_text() for path in sorted(FIXTURES.glob("pastes/*.txt")))
    text = re.sub(r"(?m)^\$.*\n", "", text)
    clean = diagnose(user, text)["sections"]
    assert len(clean) > 18 and all(column(clean, "understood"))
    marked = diagnose(user, re.sub(r"(?m)^(?=.)", prefix, text))["sections"]
    assert column(marked, "summary") == column(clean, "summary")


def test_markdown_and_arrows_change_nothing(user):
    text = "```" + paste("osu").replace("23000.00", "**23000.00**  <-- here").rstrip() + "```"
    assert figures(user, text) == [20, 21, 22, 23, 24]


def test_a_table_never_takes_the_rows_of_another_tool(user):
    other = "Then our own test, in MB/s:\n 524288 10 1.5\n 1048576 10 2.5\n"
    found = diagnose(user, paste("perftest") + other + paste("osu") + "more:\n3 1.00\n5 2.00\n")
    assert [(s["tool"], s["understood"]) for s in found["sections"]] == [
        ("perftest", True),
        ("a table", False),
        ("OSU", True),
        ("a table", False),
    ]
    assert alarms(found) == []


def test_a_section_that_is_cut_short_costs_only_itself(user):
    text = paste("osu-nccl")[:-3] + "\n" + paste("osu")[:-3] + "\n" + paste("perftest")
    result = user.gpupath("doctor", user.write(text, "p.txt"))
    assert "p.txt:4: this row is cut short; lines 1-4 are left out" in result.stderr
    assert "OSU: 4 figures" in result.stdout and "perftest: 3 figures" in result.stdout


def test_a_cut_cell_of_a_matrix_is_no_figure(user):
    assert len(figures(user, paste("p2p-test")[:-5])) == 3


def test_standard_input_and_a_paste_of_no_use(user):
    script = 'echo "it is slow" | "$0" doctor -'
    assert "sudo lspci -vvv" in user.shell("sh", "-c", script, GPUPATH, status=2).stderr


def test_a_figure_with_nothing_against_it_is_not_judged(user):
    out = user.gpupath("doctor", FIXTURES / "pastes/perftest.txt").stdout
    assert out.startswith("INCONCLUSIVE") and "is not judged" in out and "    ibstat\n" in out
    assert diagnose(user, paste("perftest") + paste("ibstat"))["verdict"] == "healthy"


def test_a_collective_is_held_against_the_ports_of_its_host(user):
    assert alarms(diagnose(user, paste("ibstat") + paste("nccl-tests"))) == []
    fast = paste("ibstat").replace("200", "400")
    assert alarms(diagnose(user, fast + paste("nccl-tests"))) == ["against-links"]


def test_a_line_is_given_only_to_its_own_device_and_host(user):
    narrow = paste("lspci-fragment").replace("Width x16 (ok)", "Width x2")
    assert alarms(diagnose(user, paste("lspci") + narrow)) == []
    sick = paste("lspci").replace("Width x8\n", "Width x2\n")
    lines = zip(paste("lspci").splitlines(), sick.splitlines())
    found = diagnose(user, "".join(f"n1: {first}\nn2: {second}\n" for first, second in lines))
    assert [each["host"] for each in found["hosts"] if each["state"] == "faulty"] == ["n2"]
    fragment = "$ nvidia-smi -q -d ECC\nECC Errors\n Volatile\n  DRAM Uncorrectable : 2\n"
    (finding,) = diagnose(user, paste("query") + fragment)["findings"]
    assert (finding["rule"], finding["subject"]) == ("gpu-ecc", "an unnamed GPU on p.txt")


def test_like_findings_are_one(user):
    sick = paste("osu").replace("24000.00", "4000.00")
    log = paste("nccl-log").replace("NET/IB/0/GDRDMA", "NET/IB/0")
    found = diagnose(user, 50 * sick + "".join(log.replace("ash1", f"n{i}") for i in range(50)))
    assert sorted(column(found["findings"], "subject")) == [
        "NCCL on n[0-49]",
        "osu bw in p.txt#10, and 49 more",
    ]


@pytest.mark.parametrize(
    "name, rule, words",
    [
        ("a", "pcie-width", "Gen3 x2, and the card can do Gen3 x8"),
        ("b", "gdr-one-sided", "memory: D-H, from: lab1, to: lab2"),
        ("c", "cpu-cost", "tcp_bw 156 and 285, rc_bw 4.30 and 4.50"),
        ("d", "pageable-copies", "gpupath run memcpy-contention"),
        ("e", "unequal-ports", "gpupath run incast --hosts client,server"),
        ("f", "p2p-unsupported", "pass through host memory"),
        ("g", "gdr-gpu", "stages its data through host memory, silently"),
    ],
)
def test_a_whole_thread_gets_its_answer(user, name, rule, words):
    found = diagnose(user, (FIXTURES / f"threads/{name}.md").read_text())
    answer = next(each for each in found["findings"] if each["rule"] == rule)
    assert words in answer["evidence"] + answer["fix"] and set(alarms(found)) <= {rule}


# Beyond notes. Any other file must raise none.
ANSWERS = {
    "bandwidthtest-after-topo": ["copy-asymmetry"],
    "dmesg-iommu-faults": ["iommu"],
    "ethtool-below-rated": ["port-rate"],
    "ibstat-initializing": ["no-subnet-manager"],
    "ibstatus-slow-port": ["port-rate"],
    "lspci-fragment-arrow": ["pcie-width"],
    "lspci-inline-code": ["pcie-speed"],
    "lspci-pdsh": ["pcie-width"],
    "nccl-log-no-gdr": ["gdr-module", "nccl-no-gdr"],
    "nccl-log-sockets": ["nccl-sockets"],
    "nccl-log-topo-file": ["nccl-no-gdr", "nccl-topo-file"],
    "nvbandwidth-asymmetric": ["copy-asymmetry"],
    "osu-allreduce-spike": ["curve-cliff"],
    "osu-gradual-decline": ["curve-decline"],
    "osu-markdown-fence": ["curve-cliff"],
    "osu-timestamps": ["curve-cliff"],
    "p2p-test-slow": ["p2p-slow"],
    "topo-heading-on-prompt": ["gdr-distance"],
    "topo-p2p-pdsh": ["p2p-unsupported"],
}


@pytest.mark.parametrize(
    "path",
    [*FIXTURES.glob("pastes/*.txt"), *SHARED.glob("*.txt")],
    ids=lambda path: path.stem,
)
def test_each_example_is_understood_and_gets_its_answer(user, path):
    found = diagnose(user, path.read_text())
    assert alarms(found) == ANSWERS.get(path.stem, [])
    assert all(column(found["sections"], "understood"))
