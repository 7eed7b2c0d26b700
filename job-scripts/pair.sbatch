#!/usr/bin/env bash
# Measures two nodes: between them, and the GPUs of each.
#
#   sbatch job-scripts/pair.sbatch                          the built-in survey
#   sbatch job-scripts/pair.sbatch configs/osu-sweep.yaml   any arguments of `gpupath run`
#
# Submit it from the checkout, or set GPUPATH to the program. Add your partition and the GPUs with
# --gpus-per-node; never --gpus-per-task, which hides a rank's peers and breaks CUDA IPC.
#
#SBATCH --job-name=gpupath-pair
#SBATCH --nodes=2
#SBATCH --exclusive
#SBATCH --time=00:20:00
set -euo pipefail

# gpupath takes its hosts from the job, and starts `srun --mpi=pmix` for each transport. Where Slurm
# has no PMIx, add `--launcher mpirun` to the arguments.
exec "${GPUPATH:-build/gpupath}" run --launcher srun --label "Slurm job $SLURM_JOB_ID" "$@"
