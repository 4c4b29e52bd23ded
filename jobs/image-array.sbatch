#!/bin/bash
# The tortuosity of many images, dealt out to the tasks of an array. Task N writes tortuosity-N.csv,
# and skips what that holds already; a --csv or --report of yours gains -N likewise. With no
# arguments, each task solves a small sample.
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
task=$SLURM_ARRAY_TASK_ID tasks=$SLURM_ARRAY_TASK_COUNT
images=() mine=() options=() csv=tortuosity-$task.csv

# If the cluster's default, or SLURM_MPI_TYPE, cannot start this build's MPI, try PMIx and PMI-2.
unset SPARVOX_ALONE
starts() { srun "$@" --time=2 --kill-on-bad-exit "$sparvox" --version &>/dev/null; }
starts || for mpi in pmix pmi2; do starts --mpi=$mpi && export SLURM_MPI_TYPE=$mpi && break; done

refuse() {
    echo "$*" >&2
    exit 2
}
((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 == tasks)) ||
    refuse "Give the array as one range, such as --array=0-9, or some images would be left out"
if (($# == 0)); then
    set -- "sample-$task.tif" --phase 0
    srun "$sparvox" generate spheres "$1" --porosity 0.3 --shape 64,64,64 --seed "$task"
    tasks=1 # since no other has this list
fi

# Tell the images from the options. The command's usage says which of those take a value.
usage=$(srun "$sparvox" tortuosity --usage)
while (($# > 0)); do
    word=$1 name=${1%%=*}
    shift
    [[ $word != -- ]] || break
    [[ $word == --* ]] || { images+=("$word") && continue; }
    [[ $usage =~ \[("$name")([]=]) || $usage =~ \[("$name"[a-z-]*)([]=]) ]] ||
        refuse "sparvox tortuosity has no option $name"
    option=${BASH_REMATCH[1]} value=${word#*=}
    [[ ${BASH_REMATCH[2]} == = ]] || { options+=("$word") && continue; }
    [[ $word == *=* ]] || { value=${1?$name needs a value} && shift; }

    # No two tasks may write one file.
    case $option:$value in
    --csv:*) csv=${value%.csv}-$task.csv && continue ;;
    *{}*) by_name=$option ;;
    --report:*) value=${value%.*}-$task.${value##*.} ;;
    --output:* | --preview:* | --profile-csv:* | --export-matrix:*)
        refuse "Put {} in the name after $option, which stands for each image's" ;;
    esac
    options+=("$name=$value")
done
images+=("$@")
((${#images[@]} > 0)) || refuse "Name at least one image"
if [[ ${by_name:-} ]]; then
    twice=$(basename -a -- "${images[@]}" | sed 's/\(.\)\.[^.]*$/\1/' | sort | uniq -d)
    [[ -z $twice ]] || refuse "$by_name would write one file for several images named $twice"
fi

for ((turn = task % tasks; turn < ${#images[@]}; turn += tasks)); do mine+=("${images[turn]}"); done
if ((${#mine[@]} == 0)); then
    echo "The other tasks have all ${#images[@]} images"
    exit 0
fi
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" "$sparvox" tortuosity --csv "$csv" "${options[@]}" \
    --backend "$backend" -- "${mine[@]}"
