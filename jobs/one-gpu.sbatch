#!/bin/bash
# One GPU. With no arguments, it solves a small sample.
#   sbatch jobs/one-gpu.sbatch tortuosity rock.tif --phase 0
#SBATCH --account=YOUR_ACCOUNT
#SBATCH --job-name=sparvox
#SBATCH --time=00:30:00
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=8
#SBATCH --gpus-per-node=1
set -euo pipefail
backend=cuda
sparvox=${SPARVOX:-$(command -v sparvox || echo build/sparvox)}

if (($# == 0)); then
    set -- tortuosity "sample-$SLURM_JOB_ID.tif" --phase 0
    srun --mpi=pmix "$sparvox" generate spheres "$2" --porosity 0.3 --shape 64,64,64
fi
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" "$sparvox" "$@" --backend "$backend"
