"""`gpupath health`, alone and as Slurm's hook."""

import json
import shutil

import jsonschema
import pytest
from conftest import GPUPATH, ROOT, needs_driver, require, rig_vm, schema, wait_until

HOOK = ROOT / "job-scripts/health-hook"
STATUS = {"healthy": 0, "faulty": 1, "inconclusive": 3}
NO_HURRY = "--deadline=120s"


def simulate(user, **settings):
    """A link so slow that a busy machine still fills it."""
    user.simulate(pcie_generation=1, pcie_width=2, link_mb_s=410, **settings)
    del user.env["GPUPATH_SIM_STATE"], user.env["HOME"], user.env["PATH"]


def reasons(user, state, *arguments, **options):
    out = user.gpupath("health", "--format=json", *arguments, status=STATUS[state], **options)
    verdict = json.loads(out.stdout)
    jsonschema.validate(verdict, schema("verdict"))
    assert verdict["verdict"] == state
    # To keep its deadline, it waits only briefly for a process that it has killed.
    wait_until(lambda: not user.processes())
    return verdict["hosts"][0]["reasons"]


def test_it_needs_no_environment_and_leaves_nothing(user):
    user.env = {}
    # In a user namespace of its own, root has lost its rights.
    for under in ([], ["/usr/bin/unshare", "--user"]):
        assert user.gpupath("health", "--passive", under=under).stdout.startswith("HEALTHY")
    assert not list(user.directory.iterdir())


@needs_driver
def test_each_gpu_is_measured_but_not_one_that_is_in_use(user):
    simulate(user, gpus=3, busy_gpu=1, once_sick_gpu=0)
    out = " ".join(user.gpupath("health", NO_HURRY).stdout.split())
    assert out.startswith("HEALTHY") and "passed 6 measurements. [SIMULATED" in out
    assert "GPU1 is in use by a job, and was left alone" in out and "note [gpu-ecc] GPU0" in out
    assert not list(user.directory.iterdir())


@needs_driver
def test_a_gpu_is_not_blamed_for_a_cpu_that_is_slow_to_see_its_copies_end(user):
    simulate(user, gpus=3, fault="late", fault_gpu=1, fault_size=32 * 2**20)
    assert not reasons(user, "healthy", NO_HURRY)


@needs_driver
@pytest.mark.parametrize(
    "settings, rule, arguments",
    [
        ({"sick_gpu": 1}, "gpu-ecc", ["--passive"]),
        ({"lost_gpu": 1}, "gpu-lost", ["--passive"]),
        ({"worn_gpu": 1}, "gpu-remap", ["--passive"]),
        ({"slow_gpu": 1, "gpus": 3}, "slow-gpu", [NO_HURRY]),
        ({"fault": "corrupt", "fault_gpu": 1}, "wrong-data", [NO_HURRY]),
        ({"fault": "fail", "fault_gpu": 1}, "failed-case", [NO_HURRY]),
        ({"fault": "hang", "fault_gpu": 0}, "failed-case", ["--deadline=10s"]),
    ],
)
def test_a_sick_gpu_is_named(user, settings, rule, arguments):
    simulate(user, **settings)
    gpu = next(value for value in settings.values() if isinstance(value, int))
    found = reasons(user, "faulty", *arguments)
    assert found[0]["part"].startswith(f"GPU{gpu}")
    assert rule in [each["rule"] for each in found]


@needs_driver
def test_a_gpu_that_is_slow_beside_a_running_job_is_not_drained(user):
    simulate(user, gpus=4, slow_gpu=1, busy_gpu=0)
    assert "Another process" in reasons(user, "inconclusive", NO_HURRY)[0]["fix"]


@needs_driver
def test_a_deadline_too_short_to_tell_a_hung_driver_from_a_slow_one_blames_nothing(user):
    simulate(user, driver_hangs=1)
    (reason,) = reasons(user, "inconclusive", "--deadline=6s")
    assert "while asking NVML" in reason["evidence"]


@needs_driver
def test_the_inventory_is_held_to_what_is_expected(user):
    simulate(user)
    file = user.write("expect: {gpus: 3}")
    (reason,) = reasons(user, "faulty", "--passive", "--expect", file)
    assert reason["rule"] == "inventory"


def test_rdma_loops_through_a_real_verbs_device_and_the_kernels_log_is_read(user):
    xid = "NVRM: Xid (PCI:0000:3b:00): {}, pid=7, name=python, an error"
    script = """
        "$0" health --deadline 120s
        echo "$1" >/dev/kmsg; "$0" health --passive --format drain; echo "application: $?"
        echo "$2" >/dev/kmsg; "$0" health --passive --format drain; echo "hardware: $?"
        sleep 2; "$0" health --passive --since 1s --format drain; echo "old: $?"
    """
    out = user.shell(*rig_vm(), "sh", "-c", script, GPUPATH, xid.format(13), xid.format(79)).stdout
    # An emulated machine does not fill even Soft-RoCE's nominal rate, so only the path is certain.
    assert "bw H-H loopback" in out and " rdma" in out and "FAULTY" not in out.split("applic")[0]
    assert "application: 0\nguest\t" in out and "hardware: 1\nold: 0" in out


@needs_driver
def test_prometheus_text_passes_promtool(user):
    promtool = ROOT / ".deps/promtool"
    require(promtool.exists(), "install_promtool")
    user.simulate(sick_gpu=1)
    user.run("tests: {benchmark: [latency, memcpy], size: 1MiB}")
    for command in (["health"], ["check", "out"]):
        assert not user.gpupath(*command, "--format=prometheus", "-o", "g.prom", status=1).stdout
        assert 'state="faulty"} 1' in (user.directory / "g.prom").read_text()
        user.shell("sh", "-c", '"$0" check metrics <g.prom', promtool)
    assert [path.name for path in user.directory.glob("*prom*")] == ["g.prom"]


def hook(user, settings, status):
    """Returns what it logged, and what it asked of Slurm."""
    script = shutil.copy(HOOK, user.directory)
    user.write(f"SCONTROL=echo\nlog() {{ echo \"$*\" >&2; }}\n{settings}", "health-hook.conf")
    user.env["SLURMD_NODENAME"] = "node7"
    done = user.shell(script, status=status)
    return done.stderr, done.stdout


@pytest.mark.parametrize(
    "settings, cause",
    [
        ("GPUPATH=/none/gpupath", "status 127"),
        ("GPUPATH=false", "status 1"),
        (f"GPUPATH={GPUPATH} OPTIONS=(--expect none.yaml)", "none.yaml"),
    ],
)
def test_the_hook_logs_a_check_that_could_not_run_and_drains_nothing(user, settings, cause):
    logged, asked = hook(user, settings, 0)
    assert cause in logged and not asked


@needs_driver
def test_the_hook_measures_only_for_a_job_with_gpus(user):
    simulate(user, fault="corrupt")
    assert hook(user, f"GPUPATH={GPUPATH}", 0) == ("", "")
    user.env |= {"SLURM_JOB_GPUS": "1", "CUDA_VISIBLE_DEVICES": "1"}
    (asked,) = hook(user, f"GPUPATH={GPUPATH}", 1)[1].splitlines()
    assert asked.startswith("update NodeName=node7 State=DRAIN Reason=gpupath: ")
    assert "GPU1" in asked and "wrong-data" in asked
