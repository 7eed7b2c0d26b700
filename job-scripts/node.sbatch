#!/usr/bin/env bash
# One node: its copies, its peers and its memory. Name a config, or get the built-in survey.
# Submit it from the checkout, or set GPUPATH_HOME to that. Arguments go to `gpupath run`.
# Add your partition and --gpus-per-node; never --gpus-per-task, which hides a rank's peers.
#
#SBATCH --job-name=gpupath-node
#SBATCH --nodes=1
#SBATCH --time=00:30:00
#SBATCH --exclusive
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
home=${GPUPATH_HOME:-.}

# gpupath takes its hosts from the job and starts `srun --mpi=pmix` itself; where Slurm has no PMIx,
# add `--launcher mpirun`. Near the time limit it stops, requeues this job, and then resumes.
exec "${GPUPATH:-$home/build/gpupath}" run --launcher srun --resume --requeue \
  -o "results/node-$SLURM_JOB_ID" "$@"
