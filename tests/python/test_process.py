"""Programs that mix the package with MPI, threads and forks. Usage: test_process.py MPIEXEC..."""

import importlib.util
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from textwrap import dedent

MPIEXEC = sys.argv[1:]
START = """
import os, subprocess, sys, threading, sparvox
def solve(comm=None):
    return sparvox.tortuosity([[[True, False]] * 2] * 4, backend="cpu", comm=comm).d_eff
def attempt(comm=None):
    try:
        print(solve(comm), flush=True)
    except sparvox.Error as error:
        print(error, flush=True)
"""
with_mpi4py = unittest.skipUnless(importlib.util.find_spec("mpi4py"), "needs mpi4py")


class Programs(unittest.TestCase):
    def prints(self, program, pattern, ranks=0):
        launcher = [*MPIEXEC, str(ranks)] if ranks else []
        # A user's shell has none of the settings that choose the tests' network.
        chosen = () if ranks else ("OMPI_MCA_btl", "OMPI_MCA_pml")
        done = subprocess.run(
            [*launcher, sys.executable, "-B", "-c", START + dedent(program)],
            env={name: value for name, value in os.environ.items() if name not in chosen},
            capture_output=True,
            text=True,
            timeout=120,
        )
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertRegex(" ".join(done.stdout.split()), f"^{pattern}$")

    def test_starting_mpi_leaves_no_trace_for_programs_run_later(self):
        program = """
            before = subprocess.check_output("env")
            print(solve(), subprocess.check_output("env") == before, "mpi4py" in sys.modules)
        """
        self.prints(program, "0.5 True False")

    def test_without_a_communicator_each_rank_is_alone(self):
        program = """
            rank = int(os.environ.get("OMPI_COMM_WORLD_RANK") or os.environ["PMI_RANK"])
            assert all(solve() == 0.5 for _ in range(1 + rank))
        """
        self.prints(program, "", ranks=2)

    @with_mpi4py
    def test_mpi4py_imported_before_or_after_the_first_call(self):
        for first in ("", "solve()"):
            program = f"""
                {first}
                from mpi4py import MPI
                total = MPI.COMM_WORLD.reduce(solve(MPI.COMM_WORLD) + solve())
                print(total or "", end="")
            """
            self.prints(program, "2.0", ranks=2)

    @with_mpi4py
    def test_mpi_that_the_program_starts_and_ends(self):
        program = """
            import mpi4py
            mpi4py.rc.initialize = False
            from mpi4py import MPI
            attempt(MPI.COMM_WORLD)
            MPI.Init_thread(MPI.THREAD_FUNNELED)
            (thread := threading.Thread(target=attempt)).start()
            thread.join()
            attempt(MPI.COMM_WORLD)
            MPI.Finalize()
            attempt()
        """
        self.prints(program, ".*to be running.* one thread only.* 0.5 .*finalised.*", ranks=1)

    @with_mpi4py
    def test_the_program_may_end_the_mpi_that_the_package_started(self):
        self.prints("solve(); from mpi4py import MPI; MPI.Finalize(); attempt()", ".*finalised.*")

    def test_threads_take_turns(self):
        program = """
            from concurrent.futures import ThreadPoolExecutor
            print(sum(ThreadPoolExecutor(4).map(solve, [None] * 12)), solve())
        """
        self.prints(program, "6.0 0.5")

    def test_the_program_may_end_while_a_daemon_thread_solves(self):
        program = """
            solved = threading.Event()
            def go_on():
                while solve():
                    solved.set()
            threading.Thread(target=go_on, daemon=True).start()
            print(solved.wait())
        """
        self.prints(program, "True")

    def test_a_fork_works_before_the_first_call_and_is_refused_after_it(self):
        program = """
            import warnings
            warnings.simplefilter("ignore", DeprecationWarning)
            for _ in range(2):
                if os.fork() == 0:
                    sys.exit(attempt())
                os.wait()
                attempt()
        """
        self.prints(program, "0.5 0.5 this process was forked.*spawn.* 0.5")

    @unittest.skipUnless(importlib.util.find_spec("matplotlib"), "needs matplotlib")
    def test_the_example_draws_its_figure(self):
        example = Path(__file__).resolve().parents[2] / "examples/plot_tortuosity.py"
        with tempfile.TemporaryDirectory() as folder:
            figure = Path(folder) / "figure.svg"
            printed = subprocess.check_output([sys.executable, example, figure], text=True)
            self.assertIn("Bruggeman", figure.read_text())
        # Maxwell's formula bounds any isotropic medium, and open ones come near it.
        rows = [[float(word) for word in line.split()] for line in printed.splitlines()[1:]]
        self.assertGreater(len(rows), 3)
        for porosity, tortuosity in rows:
            self.assertGreater(tortuosity, (3 - porosity) / 2)
        self.assertLess(rows[0][1], 1.1 * (3 - rows[0][0]) / 2)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
