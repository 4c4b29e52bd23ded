#!/bin/bash
# A run of sparvox diffuse that outlasts the time limit and preemption. Five minutes before its limit
# it saves and requeues itself; after scancel it stays dead. With no arguments, it runs a sample.
#   sbatch jobs/long-run.sbatch rock.tif --phase 0 --face z-=1 --until 1e6 --dt 10 --csv uptake.csv
# The job's name names the checkpoint, so submitting again goes on from it. Give each run its own:
#   sbatch --job-name=sandstone jobs/long-run.sbatch ...
#SBATCH --account=YOUR_ACCOUNT
#SBATCH --job-name=sparvox-long-run
#SBATCH --dependency=singleton
#SBATCH --time=12:00:00
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --gpus-per-node=4
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@300
set -uo pipefail
backend=cuda
sparvox=${SPARVOX:-$(command -v sparvox || echo build/sparvox)}
checkpoint=checkpoint-$SLURM_JOB_NAME.h5

# If the cluster's default, or SLURM_MPI_TYPE, cannot start this build's MPI, try PMIx and PMI-2.
unset SPARVOX_ALONE
starts() { srun "$@" --time=2 --kill-on-bad-exit "$sparvox" --version &>/dev/null; }
starts || for mpi in pmix pmi2; do starts --mpi=$mpi && export SLURM_MPI_TYPE=$mpi && break; done

if (($# == 0)); then
    set -- "sample-$SLURM_JOB_ID.tif" --phase 0 --face z-=1 --until 100 --dt 10
    checkpoint=sample-$SLURM_JOB_ID.h5
    srun "$sparvox" generate spheres "$1" --porosity 0.3 --shape 64,64,64 || exit
fi

# The run is in the background, because a shell handles signals only between commands. Slurm must
# not take the first rank's status of 75 for a failure and kill the rest, but nor may they wait for
# ever for a rank that has died.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit=0 --wait=60 "$sparvox" diffuse \
    --checkpoint "$checkpoint" --checkpoint-every 10m "$@" --backend "$backend" &
run=$! warned=false ended=false
trap 'warned=true; kill -USR1 $run' USR1
trap 'ended=true' TERM # scancel, or preemption, which Slurm requeues by itself

# A signal ends `wait` early; the last one gives the run's own status.
while kill -0 $run 2>/dev/null; do wait $run; done
wait $run
status=$?

if $warned && ! $ended && ((status == 75)); then scontrol requeue "$SLURM_JOB_ID"; fi
exit $status
