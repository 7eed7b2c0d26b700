#!/usr/bin/env bash
# Surveys every node of a partition, each in a task of its own as it comes free.
#   sbatch --partition=gpu job-scripts/survey-array.sbatch
# It runs $GPUPATH, else build/gpupath, else the one on PATH. Arguments go to `gpupath run`.
# Add your partition, and --gpus-per-node.
#
#SBATCH --job-name=gpupath-survey-array
#SBATCH --nodes=1
#SBATCH --time=00:15:00
#SBATCH --exclusive
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
gpupath=${GPUPATH:-$(type -P build/gpupath || echo gpupath)}
if ! type -P "$gpupath" >/dev/null; then
  echo "error: cannot find $gpupath on $HOSTNAME; set GPUPATH to its path, or put it on PATH" >&2
  exit 3
fi

# An array cannot name a node for each task. So this job submits the array held, ties each task to
# its node, and lets it go.
if [[ -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
  mapfile -t nodes < <(sinfo --noheader --Node --partition="$SLURM_JOB_PARTITION" --responding \
    --states=idle,mixed,allocated,completing --format=%N | sort -u)
  array=$(sbatch --parsable --hold --array="0-$((${#nodes[@]} - 1))" \
    --partition="$SLURM_JOB_PARTITION" ${SLURM_JOB_ACCOUNT:+"--account=$SLURM_JOB_ACCOUNT"} \
    ${SLURM_GPUS_PER_NODE:+"--gpus-per-node=$SLURM_GPUS_PER_NODE"} "$0" "$@")
  for task in "${!nodes[@]}"; do
    scontrol update "JobId=${array%;*}_$task" "ReqNodeList=${nodes[task]}"
  done
  exec scontrol release "${array%;*}"
fi

# gpupath takes its hosts from the job and starts `srun --mpi=pmix` itself; where Slurm has no PMIx,
# add `--launcher mpirun`. Near the time limit it stops, requeues this job, and then resumes.
exec "$gpupath" run --launcher srun --resume --requeue \
  -o "results/survey-$SLURM_ARRAY_JOB_ID/$SLURMD_NODENAME" "$@"
