#!/usr/bin/env bash
# Two settings of one config on the same nodes, in turns, so that drift falls on both alike.
#   A=UCX_MAX_RNDV_RAILS=1 B=UCX_MAX_RNDV_RAILS=2 sbatch job-scripts/a-b.sbatch osu-sweep
# It runs $GPUPATH, else build/gpupath, else the one on PATH. Arguments go to `gpupath ab`,
# and A and B are its sides. It stops when every case is decided, or after TURNS or BUDGET.
# Add your partition, and --gpus-per-node.
#
#SBATCH --job-name=gpupath-a-b
#SBATCH --nodes=2
#SBATCH --time=01:00:00
#SBATCH --exclusive
set -euo pipefail
gpupath=${GPUPATH:-$(type -P build/gpupath || echo gpupath)}
if ! type -P "$gpupath" >/dev/null; then
  echo "error: cannot find $gpupath on $HOSTNAME; set GPUPATH to its path, or put it on PATH" >&2
  exit 3
fi

"$gpupath" ab --launcher srun --resume -o "results/a-b-$SLURM_JOB_ID" -a "${A:-}" -b "${B:-}" \
  --turns "${TURNS:-1000}" --budget "${BUDGET:-45min}" "$@" || (($? == 1)) # A regression is a result.
