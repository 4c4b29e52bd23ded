#!/bin/bash
# Measures strong and weak scaling on 1, 2, 4, ... of the job's GPUs, prints a table, and draws it.
#   sbatch --nodes=8 jobs/scaling.sbatch [WEAK_EDGE [STRONG_EDGE]]
# The samples are cubes of random spheres with a porosity of 0.2. For weak scaling, each GPU gets as
# many voxels as a cube of WEAK_EDGE. For strong scaling they share one of STRONG_EDGE, which must
# fit on one GPU; the default takes 21 GB. The picture needs a python3 with Matplotlib.
#SBATCH --account=YOUR_ACCOUNT
#SBATCH --job-name=sparvox-scaling
#SBATCH --time=00:30:00
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --gpus-per-node=4
set -euo pipefail
backend=cuda
sparvox=${SPARVOX:-$(command -v sparvox || echo build/sparvox)}
weak_edge=${1:-800} strong_edge=${2:-1200}
folder=scaling-$SLURM_JOB_ID
tile=$((weak_edge < 400 ? weak_edge : 400))

# If the cluster's default, or SLURM_MPI_TYPE, cannot start this build's MPI, try PMIx and PMI-2.
unset SPARVOX_ALONE
starts() { srun "$@" --time=2 --kill-on-bad-exit "$sparvox" --version &>/dev/null; }
starts || for mpi in pmix pmi2; do starts --mpi=$mpi && export SLURM_MPI_TYPE=$mpi && break; done

# Usage: solve KIND RANKS EDGE. A crop of the tile is mirrored to about that edge. The second of two
# rounds is the one that counts, as the first also warms the GPUs up.
solve() {
    local copies=$((($3 + tile - 1) / tile))
    local crop=0:$(($3 / copies)) nodes=$((($2 * SLURM_JOB_NUM_NODES + SLURM_NTASKS - 1) / SLURM_NTASKS))
    srun --nodes=$nodes --ntasks="$2" --cpus-per-task="$SLURM_CPUS_PER_TASK" "$sparvox" \
        tortuosity "$folder/tile.tif" --phase 0 --axis z --crop $crop,$crop,$crop --mirror $copies \
        --walls voxel --repeat 2 --json --backend "$backend" >"$folder/$1-$2.json"
}

mkdir -p "$folder"
srun "$sparvox" generate spheres "$folder/tile.tif" --porosity 0.2 --shape "$tile,$tile,$tile"
for ((ranks = 1; ; ranks = 2 * ranks < SLURM_NTASKS ? 2 * ranks : SLURM_NTASKS)); do
    solve strong $ranks "$strong_edge"
    solve weak $ranks "$(awk -v e="$weak_edge" -v n=$ranks 'BEGIN { printf "%.0f", e * n ^ (1 / 3) }')"
    ((ranks < SLURM_NTASKS)) || break
done

"${PYTHON:-python3}" - "$folder" <<'END'
import json, pathlib, sys

folder, curves = pathlib.Path(sys.argv[1]), {}
print("scaling  ranks      unknowns  iterations  seconds  efficiency")
for kind in ("strong", "weak"):
    runs = sorted((json.loads(f.read_text()) for f in folder.glob(f"{kind}-*.json")), key=lambda r: r["ranks"])
    rates = {}  # unknowns a second on each rank
    for run in runs:
        ranks, (result,) = run["ranks"], run["results"]
        seconds = result["seconds"]["setup"] + result["seconds"]["solve"]
        rates[ranks] = result["unknowns"] / ranks / seconds
        print(f"{kind:7} {ranks:6} {result['unknowns']:13} {result['iterations']:11} {seconds:8.3f} {rates[ranks] / rates[1]:11.0%}")
    curves[kind] = list(rates), [100 * rate / rates[1] for rate in rates.values()]

from matplotlib.figure import Figure  # only now, so that the table needs no package

figure = Figure(layout="tight")
plot = figure.subplots()
for kind, (ranks, efficiency) in curves.items():
    plot.semilogx(ranks, efficiency, "o-", label=f"{kind} scaling", base=2)
plot.set_xticks(ranks, map(str, ranks))
plot.set(title=run["device"], xlabel="ranks", ylabel="efficiency, %", ylim=(0, None))
plot.legend()
figure.savefig(folder / "scaling.png")
print(f"The picture is {folder}/scaling.png")
END
