"""The checks of layers and circles pass a small, sound tree, and find each planted fault."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECK = Path(__file__).resolve().parents[2] / "scripts" / "check_layers.py"
IN_ORDER = {
    "include/sparvox/sparvox.h": "#include <sparvox/core.h>",
    "include/sparvox/core.h": "#include <stdint.h>",
    "include/sparvox/mpi.h": "#include <mpi.h>",
    "core/context.h": "#include <sparvox/core.h>",
    "kernels/containers/scan/scan.h": '#include "core/context.h"',
    "mpi/comm.h": "#include <mpi.h>",
    "src/grid/grid.h": '#include "kernels/containers/scan/scan.h"',
    "io/image/image.c": '#include "src/grid/grid.h"\n#include "mpi/comm.h"',
    "cli/main.c": '#include <sparvox/sparvox.h>\n#include "cli/session.h"',
}


def check(changes):
    with tempfile.TemporaryDirectory() as root:
        for name, text in (IN_ORDER | changes).items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text)
        return subprocess.run([sys.executable, CHECK, root], capture_output=True, text=True)


class Layers(unittest.TestCase):
    def test_a_tree_in_order_passes(self):
        self.assertEqual(check({}).returncode, 0)

    def test_each_fault_is_found(self):
        for name, text, finding in [
            ("core/x.c", '\n#include "src/grid/grid.h"', "x.c:2: includes src/grid/grid.h"),
            ("core/x.c", '#include "../src/grid/grid.h"', "core comes before src/grid"),
            ("kernels/scan/x.cu", '  # include "mpi/collective.h"', "kernels comes before mpi"),
            ("kernels/scan/x.c", "#include <mpi.h>", "MPI is only for"),
            ("src/grid/x.c", "#include <sparvox/mpi.h>", "MPI is only for"),
            ("src/grid/x.c", '#include "mpi/comm.h"', "MPI is only for"),
            ("include/sparvox/core.h", '#include "core/context.h"', "include comes before"),
            ("io/x.c", '#include "cli/session.h"', "io comes before cli"),
            ("io/x.c", '#include "tests/support/test.h"', "its tests"),
            ("cli/x.c", '#include "core/context.h"', "public API alone"),
            ("examples/x.c", "#include <sparvox/detail/atomic.h>", "public API alone"),
            ("src/misc/x.c", "", "is in no layer"),
            ("include/sparvox/scan.h", "", "lacks scan.h"),
        ]:
            with self.subTest(name=name, text=text):
                done = check({name: text})
                self.assertEqual((done.returncode, done.stdout.count("\n")), (1, 1), done.stdout)
                self.assertIn(finding, done.stdout)

    def test_a_folder_holds_at_most_30_files(self):
        files = {f"io/crowd/{number}.c": "" for number in range(30)}
        self.assertEqual(check(files).returncode, 0)
        done = check(files | {"io/crowd/one_more.h": ""})
        self.assertEqual(done.returncode, 1)
        self.assertIn("io/crowd: holds 31 files", done.stdout)


def check_circles(result_of_c):
    sources = {"a": "b() + c()", "b": "c()", "c": result_of_c}
    with tempfile.TemporaryDirectory() as folder:
        for name, result in sources.items():
            text = f"int b(void), c(void);\nint {name}(void) {{ return {result}; }}\n"
            Path(folder, f"{name}.c").write_text(text)
        compiler = os.environ.get("CC", "cc")
        subprocess.run([compiler, "-c", *(f"{name}.c" for name in sources)], cwd=folder, check=True)
        command = [sys.executable, CHECK.with_name("check_circles.py")]
        command += [f"{name}.o" for name in sources]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)


class Circles(unittest.TestCase):
    def test_a_chain_passes(self):
        self.assertEqual(check_circles("1").returncode, 0)

    def test_a_circle_is_named(self):
        done = check_circles("b()")
        self.assertEqual(done.returncode, 1)
        self.assertCountEqual(done.stdout.splitlines(), ["b.o uses c of c.o", "c.o uses b of b.o"])


if __name__ == "__main__":
    unittest.main()
