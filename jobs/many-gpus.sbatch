#!/bin/bash
# Several nodes, with a rank for each GPU. With no arguments, it solves a small sample.
#   sbatch jobs/many-gpus.sbatch tortuosity rock.tif --phase 0
#SBATCH --account=YOUR_ACCOUNT
#SBATCH --job-name=sparvox
#SBATCH --time=00:30:00
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --gpus-per-node=4
set -euo pipefail
backend=cuda
sparvox=${SPARVOX:-$(command -v sparvox || echo build/sparvox)}

if (($# == 0)); then
    set -- tortuosity "sample-$SLURM_JOB_ID.tif" --phase 0
    srun --mpi=pmix "$sparvox" generate spheres "$2" --porosity 0.3 --shape 64,64,64
fi
# Each rank sees all of its node's GPUs, and takes one by its place on the node.
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" "$sparvox" "$@" --backend "$backend"
