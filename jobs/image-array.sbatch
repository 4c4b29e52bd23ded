#!/bin/bash
# The tortuosity of many images, dealt out to the tasks of an array. Task N writes tortuosity-N.csv,
# and skips what that holds already. With no arguments, each task solves a small sample.
#   sbatch jobs/image-array.sbatch scans/*.tif --phase 0
#SBATCH --account=YOUR_ACCOUNT
#SBATCH --job-name=sparvox
#SBATCH --time=01:00:00
#SBATCH --array=0-3
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=8
#SBATCH --gpus-per-node=1
set -euo pipefail
backend=cuda
sparvox=${SPARVOX:-$(command -v sparvox || echo build/sparvox)}
task=$SLURM_ARRAY_TASK_ID tasks=$SLURM_ARRAY_TASK_COUNT images=()

if ((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 != tasks)); then
    echo "Give the array as one range, such as --array=0-9, or some images would be left out" >&2
    exit 2
fi
if (($# == 0)); then
    images=("sample-$task.tif")
    set -- --phase 0
    srun --mpi=pmix "$sparvox" generate spheres "${images[0]}" --porosity 0.3 --shape 64,64,64 \
        --seed "$task"
fi
# The images come first, and the options after them.
for ((turn = 0; $# > 0; turn++)); do
    [[ $1 != --* ]] || break
    ((turn % tasks != task % tasks)) || images+=("$1")
    shift
done
((${#images[@]} > 0)) || exit 0 # there are more tasks than images

srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" "$sparvox" tortuosity "${images[@]}" \
    --csv "tortuosity-$task.csv" "$@" --backend "$backend"
