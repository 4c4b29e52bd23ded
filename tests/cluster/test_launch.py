"""What a run makes of its launcher and of its cores.

Usage: test_launch.py SPARVOX OWN_MPI MPIEXEC NUMPROC_FLAG [PYTHON PACKAGE_FOLDER]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

SPARVOX, OWN_MPI, *MPIEXEC = sys.argv[1:5]
PYTHON = sys.argv[5:]
SOLVE = [SPARVOX, "tortuosity", "rock.tif", "--phase", "0", "--axis", "z", "--json"]
CPUS = sorted(os.sched_getaffinity(0))[:2]
IS_OPEN_MPI = "open-mpi.org" in subprocess.getoutput(f"{MPIEXEC[0]} --version")

# What each launcher tells the second of its four processes, less the means to reach the others.
FOREIGN = {
    "Open MPI's mpirun": {"OMPI_COMM_WORLD_SIZE": "4", "OMPI_COMM_WORLD_LOCAL_RANK": "1"},
    "the mpiexec of MPICH": {"PMI_SIZE": "4", "PMI_RANK": "1", "MPI_LOCALRANKID": "1"},
    "srun": {"SLURM_STEP_NUM_TASKS": "4", "SLURM_NTASKS": "4", "SLURM_LOCALID": "1"},
    "a launcher": {"PMI_SIZE": "4", "PMI_RANK": "1"},
}


def run(*command, **settings):
    """A setting of None is removed. Like a launcher's tasks, the command has no terminal."""
    env = {name: value for name, value in {**os.environ, **settings}.items() if value is not None}
    return subprocess.run(
        command, env=env, capture_output=True, text=True, timeout=120, start_new_session=True
    )


def setUpModule():
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    os.chdir(folder.name)
    for name in [name for name in os.environ if name.startswith(("SLURM_", "OMP_NUM", "OMP_P"))]:
        del os.environ[name]
    run(SPARVOX, "generate", "spheres", "rock.tif", "--shape", "12,12,12", "--porosity", "0.7")


class Case(unittest.TestCase):
    def succeeds(self, *command, **settings):
        done = run(*command, **settings)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def python(self, program, modules):
        if not PYTHON or run(PYTHON[0], "-c", f"import {modules}").returncode:
            self.skipTest(f"needs the Python package and {modules}")
        return ["env", f"PYTHONPATH={PYTHON[1]}", PYTHON[0], "-B", "-c", program]


class Launchers(Case):
    def assert_refused(self, done, launcher="srun"):
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        self.assertRegex(done.stderr, f"{launcher}.* started 4 processes.*--mpi.*SPARVOX_ALONE=1")

    def test_lone_copies_are_refused_before_they_write(self):
        for launcher, settings in FOREIGN.items():
            with self.subTest(launcher):
                self.assert_refused(run(*SOLVE, "--csv", "refused.csv", **settings), launcher)
                self.assertFalse(Path("refused.csv").exists())

    def test_a_farm_is_possible_under_any_launcher(self):
        for settings in FOREIGN.values():
            done = self.succeeds(*SOLVE, SPARVOX_ALONE="1", **settings)
            self.assertEqual(json.loads(done.stdout)["ranks"], 1)
        each = ["sh", "-c", '"$@" >"$(mktemp farm-XXXXXX)"', "sh"]
        self.succeeds(*MPIEXEC, "2", *each, *SOLVE, SPARVOX_ALONE="1")
        self.assertEqual(
            [json.loads(f.read_text())["ranks"] for f in Path().glob("farm-*")], [1, 1]
        )

    def test_a_single_run_in_a_larger_allocation_is_no_copy(self):
        self.succeeds(*SOLVE, SLURM_NTASKS="4", SLURM_NPROCS="4", SLURM_PROCID="0")
        self.succeeds(*MPIEXEC, "1", *SOLVE, **FOREIGN["srun"])

    def test_a_run_that_starts_alone_still_knows_its_job(self):
        line = [SPARVOX, "diffuse", "rock.tif", "--phase=0", "--face=z-=1", "--dt=1", "--until=1e9"]
        line += ["--checkpoint=held.h5", "--checkpoint-every=1", "--backend=cpu"]
        with subprocess.Popen(["env", "SLURM_JOB_ID=77", *line]) as first:
            while first.poll() is None and not Path("held.h5").exists():
                time.sleep(0.05)
            try:
                self.assertIn("Slurm job 77", run(*line).stderr)
            finally:
                first.kill()

    def test_a_program_that_starts_mpi_is_refused_unless_it_asks_for_itself(self):
        self.assert_refused(run(OWN_MPI, "world", **FOREIGN["srun"]))
        self.assert_refused(run(OWN_MPI, "own", **FOREIGN["srun"]))
        self.succeeds(OWN_MPI, "self", **FOREIGN["srun"])
        self.succeeds(OWN_MPI, "world", SPARVOX_ALONE="1", **FOREIGN["srun"])
        for comm, want in (("world", "2\n2\n"), ("own", "1\n1\n")):
            self.assertEqual(self.succeeds(*MPIEXEC, "2", OWN_MPI, comm).stdout, want)

    def test_python_is_refused_only_if_it_asks_for_the_others(self):
        program = """if True:
            import sparvox, sys
            def solve(comm):
                assert sparvox.tortuosity([[[True, False]]] * 4, comm=comm).d_eff == 0.5
            solve(None)
            from mpi4py import MPI
            solve(MPI.COMM_SELF)
            try:
                solve(MPI.COMM_WORLD)
            except sparvox.Error as error:
                print(error, file=sys.stderr)
                sys.exit(2)
        """
        self.assert_refused(run(*self.python(program, "numpy, mpi4py"), **FOREIGN["srun"]))

    def test_a_rank_can_run_the_command_as_a_child(self):
        program = """if True:
            import json, os, subprocess, sys
            from mpi4py import MPI
            alone = {**os.environ, "SPARVOX_ALONE": "1"}
            assert json.loads(subprocess.check_output(sys.argv[1:], env=alone))["ranks"] == 1
            assert MPI.COMM_WORLD.allreduce(1) == 2
        """
        self.succeeds(*MPIEXEC, "2", *self.python(program, "mpi4py"), *SOLVE)


@unittest.skipIf(len(CPUS) < 2, "needs two CPUs")
class Cores(Case):
    def solve(self, *launcher, **settings):
        """The threads of a rank, and what was said, when the job has two CPUs."""
        narrow = ["taskset", "-c", ",".join(map(str, CPUS))]
        done = self.succeeds(*narrow, *launcher, *SOLVE, "--backend", "cpu", **settings)
        return int(json.loads(done.stdout)["device"].split()[0]), done.stderr

    def test_binding_threads_keeps_their_number(self):
        for policy in ("true", "close", "spread"):
            self.assertEqual(self.solve(OMP_PROC_BIND=policy, OMP_PLACES="threads")[0], 2, policy)
        self.assertEqual(self.solve(OMP_PLACES="threads")[0], 2)
        self.assertEqual(self.solve(OMP_PLACES=f"{{{CPUS[1]}}}")[0], 1)
        self.assertEqual(self.solve(OMP_PROC_BIND="master", OMP_PLACES="threads")[0], 1)

    def test_ranks_whose_threads_are_bound_to_the_same_cpus_are_told(self):
        threads, said = self.solve(*MPIEXEC, "2", OMP_PLACES="threads")
        self.assertEqual(threads, 1)
        self.assertEqual(said.count("2 ranks to the same 1 of this node's 2 CPUs"), 1, said)
        self.assertNotIn("CPUs", self.solve(*MPIEXEC, "2")[1])

    def test_python_warns_of_that_too(self):
        program = """if True:
            import sparvox
            from mpi4py import MPI
            sparvox.tortuosity([[[True] * 2] * 2] * 4, backend="cpu", comm=MPI.COMM_WORLD)
        """
        line = self.python(program, "numpy, mpi4py")
        said = self.succeeds(*MPIEXEC, "2", *line, OMP_PLACES="threads").stderr
        self.assertEqual(said.count("<string>:4: RuntimeWarning: OpenMP has bound"), 1, said)

    @unittest.skipUnless(IS_OPEN_MPI, "only Open MPI binds ranks unasked")
    def test_mpiruns_own_binding_is_pointed_out(self):
        def said(*options, **settings):
            unset = dict.fromkeys(name for name in os.environ if "hwloc" in name or "rmaps" in name)
            line = [*MPIEXEC, "1", "--use-hwthread-cpus", *options, *SOLVE, "--backend", "cpu"]
            return self.succeeds(*line, **unset, **settings).stderr

        cpus = len(os.sched_getaffinity(0))
        self.assertRegex(said(), f"to 1 of this node's {cpus} CPUs.*--bind-to none")
        self.assertIn("idle", said(OMP_NUM_THREADS="2"))
        self.assertNotIn("idle", said(OMP_NUM_THREADS="1"))
        self.assertNotIn("idle", said("--bind-to", "none"))
        self.assertNotIn("idle", said("--bind-to", "hwthread"))


class Fallback(Case):
    def test_auto_gives_the_reason_that_cuda_would_be_refused_with(self):
        refusal = run(*SOLVE, "--backend", "cuda", CUDA_VISIBLE_DEVICES="").stderr
        reason = refusal.removeprefix("sparvox: ").split(";")[0]
        self.assertIn("GPU: ", reason)
        said = self.succeeds(*SOLVE, CUDA_VISIBLE_DEVICES="").stderr
        self.assertRegex(said, r"using the CPU: 1 rank with \d+ thread")
        self.assertIn(reason, said)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
