#!/usr/bin/env bash
# Two settings of one config on the same nodes, in turns, so that drift falls on both alike.
#   A=UCX_MAX_RNDV_RAILS=1 B=UCX_MAX_RNDV_RAILS=2 sbatch job-scripts/a-b.sbatch osu-sweep
# It runs $GPUPATH, else build/gpupath, else the one on PATH. Arguments go to `gpupath run`.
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
out=results/a-b-$SLURM_JOB_ID

# A and B each hold variables, with blanks between them. Edit this to load a module, or to choose
# another build, for one side.
measure() {
  local side=$1 turn=$2 variables
  shift 2
  read -ra variables <<<"${!side:-}"
  env "${variables[@]}" "$gpupath" run --launcher srun --resume -o "$out/$side/$turn" \
    --label "$side ${!side:-}" "$@" || (($? == 1)) # A failed case is a result too.
}

for ((turn = 1; turn <= ${TURNS:-5}; turn++)); do
  measure A "$turn" "$@"
  measure B "$turn" "$@"
done
"$gpupath" compare "$out/A" "$out/B" || (($? == 1)) # So is a regression.
