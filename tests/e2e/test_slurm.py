"""Under a real two-node Slurm."""

import os
import shutil

import pytest
from conftest import GPUPATH, QUICK, ROOT, column, rig_hosts

CONFIG = QUICK + "tests: [{benchmark: bw, transport: [tcp, shm], size: 8}]"


@pytest.fixture
def slurm(user):
    if not shutil.which("slurmctld", path=user.env["PATH"]):
        assert not os.environ.get("CI"), "CI must run every rig"
        pytest.skip("needs slurmctld, slurmd, slurm-client and munge")
    return [*rig_hosts(), ROOT / "tests/rigs/slurm"]


@pytest.mark.parametrize("extra", [[], ["--launcher", "mpirun"]], ids=["srun", "mpirun"])
def test_the_job_script_runs_as_it_is(user, slurm, extra):
    user.env["GPUPATH"] = GPUPATH
    script = ROOT / "job-scripts/pair.sbatch"
    user.shell(*slurm, "sbatch", "--wait", script, user.write(CONFIG), "-o", "out", *extra)
    assert column(user.rows(), "status") == ["ok"] * 3
    assert [[each["hostname"] for each in case["placements"]] for case in user.cases()] == [
        ["node1", "node2"],
        ["node1", "node1"],
        ["node2", "node2"],
    ]


def test_a_run_in_place_under_srun(user, slurm):
    rows = user.run(CONFIG, under=[*slurm, "srun", "--mpi=pmix", "--nodes=2", "--ntasks=2"])
    measured = [(row["src_host"], row["dst_host"]) for row in rows if row["status"] == "ok"]
    assert measured == [("node1", "node2")]
