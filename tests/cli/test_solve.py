"""solve, info on a matrix, and --export-matrix. Takes the same arguments as test_command.py."""

import json
import math
import os
import sys
import unittest
from pathlib import Path

from test_command import BACKEND, Case, alone, has_backend, run

BANNER = "%%MatrixMarket matrix coordinate real"
N = 50


def write_chain(name, diagonal):
    """With 2 on the diagonal and b = 1, x is the parabola i (N + 1 - i) / 2."""
    lines = [f"{i} {i} {diagonal}" for i in range(1, N + 1)]
    lines += [f"{i + 1} {i} -1" for i in range(1, N)]
    Path(name).write_text("\n".join([f"{BANNER} symmetric", f"{N} {N} {len(lines)}", *lines]))


def solve(line):
    return run("solve", *line.split(), "--backend", BACKEND)


class Matrices(Case):
    def setUp(self):
        super().setUp()
        write_chain("a.mtx", 2)

    def answer(self, line):
        return json.loads(self.succeed(*line.split(), "--backend", BACKEND, "--json").stdout)

    def test_a_solution_is_written_and_serves_as_a_right_hand_side(self):
        out = self.answer("solve a.mtx --rhs ones --output x.mtx --tol 1e-10")
        parabola = [i * (N + 1 - i) / 2 for i in range(1, N + 1)]
        self.assertEqual((out["rows"], out["nonzeros"], out["method"]), (N, 3 * N - 2, "cg"))
        self.assertLessEqual(out["residual"], 1e-10)
        self.assert_close(out["solution_norm"], math.hypot(*parabola))
        _, size, *values = Path("x.mtx").read_text().splitlines()
        self.assertEqual((size, len(values)), (f"{N} 1", N))
        for got, want in zip(values, parabola):
            self.assert_close(float(got), want)

        halving = "".join(f"{i} {i} 2\n" for i in range(1, N + 1))
        Path("two.mtx").write_text(f"{BANNER} general\n{N} {N} {N}\n{halving}")
        out = self.answer("solve two.mtx --rhs x.mtx --method GMRES")
        self.assertEqual((out["method"], out["iterations"]), ("gmres", 1))
        self.assert_close(out["solution_norm"], math.hypot(*parabola) / 2)

    def test_info_knows_a_matrix_by_its_content(self):
        os.rename("a.mtx", "a.txt")
        out = self.answer("info a.txt")
        self.assertEqual((out["rows"], out["columns"], out["nonzeros"]), (N, N, 3 * N - 2))
        self.assert_close(out["row_sum_norm"], math.sqrt(2))

    def test_a_zero_diagonal_fails_with_advice_that_works(self):
        write_chain("zero.mtx", 0)
        done = solve("zero.mtx --rhs ones --output x.mtx")
        self.assert_fails(done, 1, "diagonal", "true residual", "--preconditioner")
        self.assertFalse(Path("x.mtx").exists())
        out = self.answer("solve zero.mtx --rhs ones --preconditioner none")
        self.assert_close(out["solution_norm"], math.sqrt(N / 2 + 1))  # -1 -1 0 0 -1 -1 ...

    def test_tortuosity_exports_a_system_that_gives_its_answer(self):
        def column(name):
            return [float(line) for line in Path(name).read_text().splitlines()[2:]]

        line = "tortuosity layers.tif --phase -3=2 --phase 20..26=0.5 --export-matrix"
        (result,) = self.answer(f"{line} A.mtx --axis z")["results"]
        self.assertEqual((result["matrix"], result["rhs"]), ("A.mtx", "A_b.mtx"))
        out = self.answer("solve A.mtx --rhs A_b.mtx --output c.mtx --tol 1e-11")
        self.assertEqual(out["rows"], 12 * 5 * 7)
        flux = sum(b * (1 - c) for b, c in zip(column("A_b.mtx"), column("c.mtx")))
        self.assert_close(flux * 12 / (5 * 7), 12 / (9 / 2 + 3 / 0.5))

        self.answer(f"{line} {{}}.mtx --axis x --axis z")
        names = sorted(path.name for path in Path().glob("layers*.mtx"))
        self.assertEqual(names, [f"layers_{end}.mtx" for end in ("x", "x_b", "z", "z_b")])
        self.assertEqual(Path("layers_z.mtx").read_text(), Path("A.mtx").read_text())

    @alone
    def test_an_export_replaces_no_image(self):
        os.rename("layers.tif", "A_b.mtx")
        line = "tortuosity A_b.mtx --phase -3 --axis x --export-matrix A.mtx"
        done = run(*line.split())
        self.assert_fails(done, 2, "--export-matrix A_b.mtx would overwrite an image")

    @alone
    def test_the_tables_show_the_same(self):
        self.assertRegex(solve("a.mtx --rhs ones").stdout, r"148 nonzeros[^$]*iterations +25\n")
        self.assertRegex(self.succeed("info", "a.mtx").stdout, r"row sum norm +1\.414213562\n")

    @alone
    def test_refusals_name_their_cause(self):
        Path("wide.mtx").write_text(f"{BANNER} general\n2 3 0\n")
        Path("empty.mtx").write_text(f"{BANNER} general\n0 0 0\n")
        Path("bad.mtx").write_text(f"{BANNER} general\n2 2 1\n1 1 1,5\n")
        os.mkfifo("pipe.mtx")
        for line, status, *words in (
            ("a.mtx --rhs ones --max-iterations 3", 1, "after 3 iterations", "true residual"),
            ("bad.mtx --rhs ones --output no/x.mtx", 1, "cannot write no/x.mtx"),
            ("a.mtx --rhs ones --output ./a.mtx", 2, "overwrite the matrix"),
            ("a.mtx", 2, "--rhs"),
            ("a.mtx b.mtx", 2, "--rhs before"),
            ("a.mtx --rhs wide.mtx", 2, "wide.mtx, line 2", "50"),
            ("a.mtx --rhs ones --tol 0", 2, "--tol"),
            ("a.mtx --rhs ones --method lu", 2, "gmres"),
            ("wide.mtx --rhs ones", 2, "2 rows and 3 columns"),
            ("empty.mtx --rhs ones", 2, "empty.mtx has no rows"),
            ("bad.mtx --rhs ones", 2, "bad.mtx, line 3", "decimal point"),
            ("pipe.mtx --rhs ones", 2, "pipe"),
        ):
            with self.subTest(line):
                self.assert_fails(solve(line), status, *words)
        Path("list.mtx").write_text("1 1 1\n")
        self.assert_fails(run("info", "list.mtx"), 2, "line 1", "%%MatrixMarket")


if __name__ == "__main__":
    if not has_backend():
        sys.exit(77)
    unittest.main(argv=sys.argv[:1])
