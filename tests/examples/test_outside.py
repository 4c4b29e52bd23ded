"""A project of its own can add Sparvox's sources as a subdirectory, and hears of bad offsets.

Usage: test_outside.py ON|OFF CMAKE..., the first for CUDA. The library is not compiled again.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CUDA, *CONFIGURE = sys.argv[1:]
CONFIGURE += [f"-DSPARVOX_CUDA={CUDA}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
KERNEL = "#include <sparvox/kernel.h>\nSVX_KERNEL(%s, SVX_SELF, SVX_OUT(u)) { svx_put(v, a.u, 1); }"
READER = """#include <sparvox/kernel.h>
SVX_KERNEL(reader, %s, %s(u), SVX_OUT(next)) { svx_put(v, a.next, svx_at(v, a.u, %s)); }"""
LISTS = """cmake_minimum_required(VERSION 3.22)
project(patterns C)
add_subdirectory(sparvox)
add_executable(gray_scott gray_scott.c)
target_link_libraries(gray_scott PRIVATE Sparvox::sparvox)
svx_add_kernels(gray_scott gray_scott.svx.h)
svx_add_kernels(gray_scott heat/step.svx.h flow/step.svx.h)
"""


def write_project(folder):
    (folder / "sparvox").symlink_to(ROOT)
    for name in ("gray_scott.c", "gray_scott.svx.h", "simulation.h"):
        shutil.copy(ROOT / "examples" / name, folder)
    for name in ("heat", "flow"):
        (folder / name).mkdir()
        (folder / name / "step.svx.h").write_text(KERNEL % name)
    (folder / "CMakeLists.txt").write_text(LISTS)


class Outside(unittest.TestCase):
    def test_every_kernel_is_compiled_for_every_back_end(self):
        with tempfile.TemporaryDirectory() as name:
            folder, build = Path(name), Path(name) / "build"
            write_project(folder)
            subprocess.run([*CONFIGURE, "-S", folder, "-B", build], check=True)
            for entry in json.loads((build / "compile_commands.json").read_text()):
                if "gray_scott.dir" in entry["command"]:
                    subprocess.run(entry["command"], shell=True, cwd=build, check=True)
            objects = list(build.glob("CMakeFiles/gray_scott.dir/**/*.o"))
            symbols = subprocess.check_output(["nm", "--defined-only", *objects], text=True).split()
        for kernel in ("react", "heat", "flow"):
            self.assertIn(f"svx_{kernel}_kernel", symbols)
            self.assertEqual(f"svx_{kernel}_pass_cuda" in symbols, CUDA == "ON")

    def test_the_compiler_warns_of_a_constant_offset_past_the_reach(self):
        compiler = next(word.split("=")[1] for word in CONFIGURE if "CMAKE_C_COMPILER" in word)
        command = [compiler, "-O3", "-DSVX_EMIT", f"-I{ROOT}/include", "-S", "-o-", "-xc", "-"]
        for reach, group, offset, warns in (
            ("SVX_STAR_OF(3)", "SVX_IN", "0, -3, 0", False),
            ("SVX_STAR_OF(3)", "SVX_IN", "0, -4, 0", True),
            ("SVX_FACES_AND_EDGES", "SVX_IN", "1, 1, 1", True),
            ("SVX_STAR", "SVX_INOUT", "0, 0, 1", True),
        ):
            with self.subTest(reach=reach, group=group, offset=offset):
                source = READER % (reach, group, offset)
                done = subprocess.run(
                    command, input=source, capture_output=True, text=True, check=True
                )
                self.assertEqual("outside what the kernel may read" in done.stderr, warns)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
