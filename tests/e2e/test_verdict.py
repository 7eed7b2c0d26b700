"""The verdict on real runs, and what a run may neither lose nor leak."""

import json
import re
import shutil
import sys

import jsonschema
from conftest import (
    GPUPATH,
    MPIRUN,
    QUICK,
    ROOT,
    column,
    needs_driver,
    rig_hosts,
    schema,
    wait_until,
)

COPIES = "tests: {benchmark: memcpy, direction: h2d, gpus: each, size: 1MiB}"


@needs_driver
def test_every_command_names_the_right_hosts_in_each_scenario(user):
    rig_hosts()
    script = [sys.executable, "-B", ROOT / "tests/experiments/check-verdict"]
    # The others are among the unit tests, where no noise can leave them in doubt.
    names = ["dead host", "no GPU driver", "corruption", "set-up fails everywhere"]
    out = user.shell(*script, "--gpupath", GPUPATH, "--rounds=1", "--only", "|".join(names)).stdout
    for name in names:
        assert f"{name}: right" in out or f"{name}: inconclusive: only good hosts" in out


@needs_driver
def test_limits_learnt_from_a_good_run_judge_a_stored_one(user):
    user.simulate(link_mb_s=100)
    user.run(COPIES)
    user.write(user.gpupath("expect", "out").stdout, "good.yaml")
    assert user.gpupath("check", "out", "--expect", "good.yaml").stdout.startswith("HEALTHY")

    user.simulate(link_mb_s=5)
    user.gpupath("run", "c.yaml", "-o", "slow")
    text = user.gpupath("check", "slow", "--expect=good.yaml", "--format=json", status=1).stdout
    jsonschema.validate(json.loads(text), schema("verdict"))
    (host,) = json.loads(text)["hosts"]
    assert host["state"] == "faulty" and "UUID GPU-" in host["reasons"][0]["part"]


def test_the_shipped_acceptance_does_not_pass_a_node_without_a_gpu_driver(user):
    short = ["--set", "tests.2.size=1MiB", "--set", "duration=10ms"]
    out = user.gpupath("run", "acceptance", "-o", "out", *short, status=1).stdout
    assert out.startswith("INCONCLUSIVE") and "no usable GPU" in " ".join(out.split())
    assert user.gpupath("check", "out", "--format", "drain", status=1).stdout == ""


def test_retry_failed_measures_what_never_started_and_keeps_the_label(user):
    user.env["GPUPATH_MPIRUN"] = shutil.which("false")
    rows = user.run("tests: {benchmark: bw, size: [1, 2]}", "--label", "mine", status=3)
    assert column(rows, "status") == ["failed"] * 2
    assert user.last.stdout.startswith("INCONCLUSIVE: nothing was measured")
    del user.env["GPUPATH_MPIRUN"]
    user.gpupath("run", "--resume", "-o", "out", status=1)
    user.gpupath("run", "--resume", "--retry-failed", "-o", "out")
    assert [(row["status"], row["label"]) for row in user.rows()] == [("ok", "mine")] * 2


def test_a_secret_under_env_is_stored_only_by_name(user):
    config = "transports: {t: {env: {TOKEN: hunter2, UCX_RNDV_THRESH: 9k}}}\n"
    user.run(config + "tests: {benchmark: bw, size: 1}", "--set", "transports.t.env.KEY=hunter3")
    user.gpupath("report", "out", "-o", "out/report.html")
    stored = "".join(each.read_text() for each in user.directory.glob("out/**/*.*"))
    assert "hunter" not in stored and "TOKEN" in stored and "9k" in stored
    user.gpupath("run", "c.yaml", "--set", "transports.t.env.KEY=hunter3", "--resume", "-o", "out")


@needs_driver
def test_a_run_in_place_ends_a_hang_by_its_own_timer(user):
    user.simulate(fault="hang", fault_gpu=1)
    user.write(QUICK + "timeout: 8s\n" + COPIES)
    ranks = user.start(*MPIRUN, "-n", 2, GPUPATH, "run", "c.yaml", "-o", "out")
    assert "hung" in ranks.communicate(timeout=120)[1] and ranks.returncode != 0
    assert column(user.rows(), "status") == ["ok", "failed"]


def test_a_run_whose_directory_is_deleted_stops_and_says_so(user):
    user.write("tests: {benchmark: bw, duration: 1s, size: {from: 1, to: 1MiB}}")
    run = user.start(GPUPATH, "run", "c.yaml", "-o", "out")
    wait_until(lambda: list(user.directory.glob("out/logs/*")))
    shutil.rmtree(user.directory / "out")
    assert "deleted" in run.communicate(timeout=120)[1] and run.returncode == 3


def test_no_output_holds_inf_or_nan(user):
    text = "# OSU MPI Bandwidth Test v7.4\n# Size      Bandwidth (MB/s)\n"
    text += "1  0.00\n2  0.01\n4  9.00\n"
    user.gpupath("import", user.write(text, "osu.txt"), "-o", "out")
    faulty = {"doctor": 1, "expect": 2}
    for run, statuses in [("out", {}), (ROOT / "tests/fixtures/format-1", faulty)]:
        commands = [["show", run, f"--format={it}"] for it in ["csv", "json", "osu", "markdown"]]
        for command in [*commands, ["doctor", run], ["compare", run, run], ["expect", run]]:
            out = user.gpupath(*command, status=statuses.get(command[0], 0)).stdout
            assert not re.search(r"\b(inf|nan)\b", out, re.IGNORECASE), command
