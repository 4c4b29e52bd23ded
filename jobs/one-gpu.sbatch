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

# If the cluster's default, or SLURM_MPI_TYPE, cannot start this build's MPI, try PMIx and PMI-2.
unset SPARVOX_ALONE
starts() { srun "$@" --time=2 --kill-on-bad-exit "$sparvox" --version &>/dev/null; }
starts || for mpi in pmix pmi2; do starts --mpi=$mpi && export SLURM_MPI_TYPE=$mpi && break; done

if (($# == 0)); then
    set -- tortuosity "sample-$SLURM_JOB_ID.tif" --phase 0
    srun "$sparvox" generate spheres "$2" --porosity 0.3 --shape 64,64,64
fi
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" "$sparvox" "$@" --backend "$backend"
