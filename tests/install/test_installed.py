"""The installed tree works after it has been moved, and so does the Debian package."""

import json
import os
import re
import shlex
import unittest
from pathlib import Path

from outside import BUILD, CC, CMAKE, HAS_CUDA, ROOT, SOLVED, InFolder, RunsTheProject, needs

X86_64_V3 = "generic64+sse4.2+popcnt+cx16+avx2+fma+f16c+bmi+bmi2+lzcnt+movbe+xsave"
for_avx2 = unittest.skipUnless(
    os.environ["SVX_CPU_FLAGS"] in ("-march=x86-64-v3", "-mavx2 -mfma -mbmi -mbmi2 -mpopcnt"),
    "built for another processor",
)


class Installed(InFolder):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.call(CMAKE, "--install", BUILD, "--prefix", cls.folder / "first")
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved")
        cls.sparvox = cls.prefix / "bin/sparvox"
        cls.shared = next(cls.prefix.rglob("libsparvox.so"))
        cls.static = cls.shared.with_suffix(".a")

    def assert_solves(self, *command):
        """Every second voxel along x is pore, so D_eff along z is a half."""
        (self.folder / "slit.raw").write_bytes(bytes([0, 255]) * 12 * 12 * 6)
        arguments = "tortuosity slit.raw --shape 12,12,12 --dtype u8 --phase 0 --axis z --json"
        answer = json.loads(self.output(*command, *arguments.split(), "--backend=cpu"))
        self.assertAlmostEqual(answer["results"][0]["d_eff"], 0.5, 6)


class FindPackage(RunsTheProject, Installed):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build_project(f"-DCMAKE_PREFIX_PATH={cls.prefix}")

    def test_the_kernel_is_there_for_each_back_end_of_the_library(self):
        for program in "build/walk_sparvox", "build/walk_sparvox_static":
            self.assertEqual("svx_walk_pass_cuda" in self.output("nm", program), HAS_CUDA)

    def configure(self, source, build):
        self.call(CMAKE, "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={self.prefix}", CC=CC)

    def test_kernels_link_from_a_static_library_in_another_folder(self):
        self.configure(ROOT / "tests/install/nested", "nested")
        self.call(CMAKE, "--build", "nested")
        self.assertRegex(self.output("nested/app/app"), r"^(cpu|cuda) 3\n$")
        self.assertEqual("svx_walk_pass_cuda" in self.output("nm", "nested/app/app"), HAS_CUDA)

    def test_a_project_can_turn_cuda_off(self):
        options = f"-DCMAKE_PREFIX_PATH={self.prefix}", "-DSPARVOX_CUDA=OFF"
        self.call(CMAKE, "-S", ROOT / "tests/install/nested", "-B", "plain", *options, CC=CC)
        self.call(CMAKE, "--build", "plain")
        self.assertNotIn("CMAKE_CUDA_COMPILER", (self.folder / "plain/CMakeCache.txt").read_text())
        self.assertNotIn("svx_walk_pass_cuda", self.output("nm", "plain/app/app"))
        self.assertEqual(self.output("plain/app/app"), "cpu 3\n")

    def test_the_examples_are_a_project_of_their_own(self):
        self.configure(self.prefix / "share/doc/sparvox/examples", "examples")
        self.call(CMAKE, "--build", "examples", "--target", "tortuosity")
        self.assertIn(SOLVED, self.output("examples/tortuosity"))


class Libraries(Installed):
    def test_both_show_exactly_what_the_headers_declare(self):
        headers = "".join(path.read_text() for path in (ROOT / "include").rglob("*.*h"))
        declared = set(re.findall(r"^SVX_API [^(;]*?(\w+)[(;]", headers, re.MULTILINE))
        self.assertIn("svx_context_create_on", declared)
        for library in ["--dynamic", self.shared], ["--extern-only", self.static]:
            listing = self.output("nm", "--defined-only", *library)
            self.assertEqual(set(re.findall(r"^\w+ \w (\S+)", listing, re.MULTILINE)), declared)

    def test_no_file_names_the_sources_or_the_build(self):
        texts = [*self.prefix.rglob("*.cmake"), *self.prefix.rglob("*.pc")]
        seen = "".join(path.read_text() for path in texts)
        seen += self.output("readelf", "--dynamic", self.shared, self.sparvox)
        for path in ROOT, BUILD, self.folder / "first":
            self.assertNotIn(f"{path}/", seen)

    @needs("c++")
    def test_each_header_stands_alone_in_c_and_cxx(self):
        headers = sorted((self.prefix / "include/sparvox").glob("*.h"))
        self.assertEqual(len(headers), len(list((ROOT / "include/sparvox").glob("*.h"))))
        options = [
            "-fsyntax-only",
            "-Wall",
            "-Wextra",
            "-Wpedantic",
            "-Werror",
            "-DOMPI_SKIP_MPICXX",
        ]
        options += [f"-isystem{path}" for path in os.environ["SVX_MPI_INCLUDES"].split(":") if path]
        for header in headers:
            (self.folder / f"{header.stem}.c").write_text(f"#include <sparvox/{header.name}>\n")
        sources = [f"{header.stem}.c" for header in headers]
        for language in [CC, "-std=c11"], ["c++", "-xc++", "-std=c++11"]:
            self.call(*language, *options, f"-I{self.prefix}/include", *sources)

    @needs("pkg-config")
    def test_pkg_config_links_either(self):
        def flags(*options):
            folder = str(self.shared.parent / "pkgconfig")
            return shlex.split(
                self.output("pkg-config", *options, "sparvox", PKG_CONFIG_PATH=folder)
            )

        shared = [*flags("--libs"), f"-Wl,-rpath,{flags('--variable=libdir')[0]}"]
        static = ["-l:libsparvox.a", "-Wl,--as-needed", *flags("--static", "--libs")]
        for libraries in shared, static:
            self.call(
                CC, ROOT / "examples/tortuosity.c", *flags("--cflags"), *libraries, "-o", "app"
            )
            self.assertIn(SOLVED, self.output("./app"))
            self.assertEqual("libsparvox" in self.output("ldd", "app"), libraries is shared)

    def test_the_shared_library_is_a_component_of_its_own(self):
        self.call(CMAKE, "--install", BUILD, "--prefix", "alone", "--component", "library")
        names = {path.name for path in (self.folder / "alone").rglob("*") if path.is_file()}
        versioned = {path.name for path in self.shared.parent.glob("libsparvox.so.*")}
        self.assertEqual(len(versioned), 2)
        self.assertEqual(names, {*versioned, "copyright"})


class Manual(Installed):
    def test_its_links_lead_to_installed_files(self):
        pages = list((self.prefix / "share/doc/sparvox").rglob("*.md"))
        targets = [
            page.parent / name
            for page in pages
            for name in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())
        ]
        self.assertGreater(len(targets), len(pages))
        self.assertEqual([target for target in targets if not target.exists()], [])


class Command(Installed):
    def commands(self):
        listing = self.output(self.sparvox, "--help").split("Commands:\n")[1].split("\n\n")[0]
        return [line.split()[0] for line in listing.splitlines()]

    def complete(self, *words):
        """What bash is offered for the last word."""
        script = """source "$1"; shift; COMP_WORDS=(sparvox "$@") COMP_CWORD=$#
            _sparvox sparvox "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
        path = self.prefix / "share/bash-completion/completions/sparvox"
        return self.output("bash", "-uc", script, "-", path, *words).split()

    def test_it_solves_with_the_library_beside_it(self):
        self.assertRegex(self.output("ldd", self.sparvox), rf"libsparvox\S* => {self.prefix}/")
        self.assert_solves(self.sparvox)

    @needs("man")
    def test_the_man_pages_say_all_that_the_help_does(self):
        for words in [], *([command] for command in self.commands()):
            folder = self.prefix / "share/man"
            page = self.call("man", "--warnings", "-M", folder, "-".join(["sparvox", *words]))
            self.assertEqual(page.stderr, "")
            said = set(re.split(r"[\s=]+", self.output(self.sparvox, *words, "--help")))
            shown = re.sub(r"sparvox-(\w+)\(1\)", r"\1", page.stdout)
            titles = {"Usage:", "Commands:", "Example:", "Examples:"}
            self.assertEqual(said - set(re.split(r"[\s=]+", shown)) - titles, set())

    def test_completion_offers_every_command_and_option(self):
        self.assertEqual(self.complete(""), [*self.commands(), "--help", "--version"])
        for command in self.commands():
            options = re.findall(r"\[(--[\w-]+)", self.output(self.sparvox, command, "--usage"))
            self.assertIn("--json", options)
            self.assertCountEqual(self.complete(command, "--"), options)

    def test_completion_offers_the_values(self):
        self.assertEqual(self.complete("tortuosity", "--backend", "c"), ["cpu", "cuda"])
        self.assertEqual(self.complete("tortuosity", "--axis", "="), ["z", "y", "x", "all"])
        self.assertEqual(self.complete("tortuosity", "--axis", "=", "a"), ["all"])
        self.assertEqual(self.complete("generate", ""), ["spheres"])
        self.assertEqual(self.complete("tortuosity", "--phase", "-"), [])
        self.assertEqual(self.complete("nonsense", "--"), [])

    @for_avx2
    def test_no_instruction_is_later_than_avx2(self):
        """The assembler judges. Solving under qemu 7 cannot: it faults on masked-off loads."""
        options = "--disassemble", "--no-show-raw-insn", "--no-addresses"
        code = self.output("objdump", *options, self.shared, self.sparvox)
        lines = set(re.findall(r"^\t([^#\n]*)", code, re.MULTILINE))
        plain = "\n".join(line for line in lines if not re.search("<|nop|endbr", line))
        self.assertIn("%ymm", plain)
        assemble = "as", f"-march={X86_64_V3}", "-o", "again.o"
        self.call(*assemble, text=plain)
        self.call(*assemble, text="vpternlogd $1,%ymm0,%ymm1,%ymm2\n", status=1)

    @for_avx2
    @needs("qemu-x86_64")
    def test_an_older_processor_gets_a_message(self):
        self.call("qemu-x86_64", "-cpu", "Haswell", self.sparvox, "--version")
        for older in "SandyBridge", "core2duo":
            refusal = self.call("qemu-x86_64", "-cpu", older, self.sparvox, "--version", status=1)
            self.assertIn("needs a processor with avx2", refusal.stderr)

    @needs("dpkg-shlibdeps", "file")
    @unittest.skipIf(os.environ.get("LOADEDMODULES"), "no package owns the modules' libraries")
    def test_the_debian_package_names_what_it_needs(self):
        self.call(Path(CMAKE).with_name("cpack"), "--config", BUILD / "CPackConfig.cmake")
        (package,) = self.folder.glob("sparvox_*.deb")
        depends = self.output("dpkg-deb", "--field", package, "Depends")
        for name in "c6", "gomp", "hdf5", "jansson", "png", "tiff", "xxhash", "(openmpi|mpich)":
            self.assertRegex(depends, f"lib{name}")
        self.assertRegex(depends, "openmpi-bin|mpich")
        self.assertNotRegex(depends, "sparvox|cuda")

        self.call("dpkg-deb", "--extract", package, "root")
        usr = self.folder / "root/usr"
        self.assertEqual(
            *({p.relative_to(top) for p in top.rglob("*")} for top in (usr, self.prefix))
        )
        self.assert_solves(usr / "bin/sparvox")

    @needs("cmake", "cpack", "dpkg-shlibdeps", "file")
    @unittest.skipIf(os.environ.get("LOADEDMODULES"), "no package owns the modules' libraries")
    def test_the_script_packages_a_build_of_its_own(self):
        """Unoptimised and without CUDA, for speed. It must not heed CFLAGS."""
        build = self.folder / "build-package"
        script = ROOT / "scripts/package", "-DSPARVOX_CUDA=OFF", "-DCMAKE_BUILD_TYPE=None"
        self.call(*script, SPARVOX_BUILD=str(build), SPARVOX_NO_INSTALL="1", CC=CC, CFLAGS="-DLEAK")
        self.assertNotIn("-DLEAK", (build / "compile_commands.json").read_text())
        (package,) = build.glob("sparvox_*.deb")
        self.call("dpkg-deb", "--extract", package, "packaged")
        usr = self.folder / "packaged/usr"
        self.assertNotIn("PATH", self.output("readelf", "--dynamic", usr / "bin/sparvox"))
        libraries = next(usr.rglob("libsparvox.so")).parent
        self.assert_solves("env", f"LD_LIBRARY_PATH={libraries}", usr / "bin/sparvox")


if __name__ == "__main__":
    unittest.main()
