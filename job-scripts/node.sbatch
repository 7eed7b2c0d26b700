#!/usr/bin/env bash
# One node: its copies, its peers and its memory. Name a config, or get the built-in survey.
# It runs $GPUPATH, else build/gpupath, else the one on PATH. Arguments go to `gpupath run`.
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
gpupath=${GPUPATH:-$(type -P build/gpupath || type -P gpupath)}

# gpupath takes its hosts from the job and starts `srun --mpi=pmix` itself; where Slurm has no PMIx,
# add `--launcher mpirun`. Near the time limit it stops, requeues this job, and then resumes.
exec "$gpupath" run --launcher srun --resume --requeue \
  -o "results/node-$SLURM_JOB_ID" "$@"
