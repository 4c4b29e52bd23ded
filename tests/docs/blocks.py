"""Runs a page's blocks in the current folder, or proves that something else does."""

import json
import re
import subprocess
import sys
from pathlib import Path

from page import ROOT, Fault
from references import sources, unknown_names
from transcript import shows

TESTED = ("examples", "include", "jobs", "tests")
CHANGES_THE_MACHINE = r"\b(sudo|apt|apt-get|dpkg|pip3? install|sbatch)\b"


def run(command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def succeed(command, **options):
    done = run(command, **options)
    if done.returncode != 0:
        raise Fault(f"it ends with status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done


def steps_of(block):
    """Each command, with the output that is shown for it."""
    if block.language == "sh":
        return [(f"set -e\n{block.text}", "")]
    if not block.text.startswith("$ "):
        raise Fault("a console block begins with a command, after '$ '")
    steps = re.split(r"^\$ ", block.text, flags=re.MULTILINE)[1:]
    return [tuple(re.split(r"(?<!\\)\n", step, maxsplit=1)) for step in steps]


def run_shell(block):
    steps = steps_of(block)
    if any(re.search(CHANGES_THE_MACHINE, command) for command, _ in steps):
        raise Fault("it would change this machine; mark it as covered by another test")
    records = [Path(f".step{index}").resolve() for index in range(len(steps))]
    # One shell, so that a cd lasts. The subshell hands the status on to an `echo $?`.
    script = "".join(
        f"{{ {command}\n}} >'{record}.out' 2>'{record}.err'\n"
        f"status=$?; echo $status >'{record}.status'; (exit $status)\n"
        for (command, _), record in zip(steps, records)
    )
    script = f"source ~/.exports\n{script}export -p | grep -v PWD= >~/.exports"
    for stale in Path().glob(".step*"):
        stale.unlink()
    shell = run(["bash", "-o", "pipefail", "-c", script], stdin=subprocess.DEVNULL)

    following = [command for command, _ in steps[1:]] + [""]
    for (command, shown), record, after in zip(steps, records, following):
        files = [record.with_suffix(suffix) for suffix in (".out", ".err", ".status")]
        stdout, stderr, status = (file.read_text() if file.exists() else "" for file in files)
        if status != "0\n" and after != "echo $?":
            raise Fault(f"this fails: {command}\n{stdout}{stderr}{shell.stderr}")
        if not shows(shown, stdout, stderr):
            raise Fault(f"this prints something else: {command}\n{stdout}{stderr}")


def run_python(blocks):
    """In one interpreter, and not this one: a process that has started MPI cannot run mpirun."""
    runner = Path(__file__).with_name("python_blocks.py")
    succeed([sys.executable, runner], input=json.dumps(blocks))


def run_program(block, output, build):
    """`output` is the block that follows, if that is text."""
    Path("program.c").write_text(block.text)
    flags = [
        "-Wall",
        "-Wextra",
        "-Werror",
        f"-I{ROOT}/include",
        f"-L{build}",
        f"-Wl,-rpath,{build}",
    ]
    succeed(["mpicc", "program.c", "-o", "program", *flags, "-lsparvox", "-lm"])
    done = succeed(["./program"])
    if output and not shows(output.text, done.stdout, done.stderr):
        raise Fault(f"it prints something else:\n{done.stdout}{done.stderr}")


def find_excerpt(block):
    """Blank lines and lines of `...` part the pieces. Only their spacing may differ."""
    tested = ["".join(text.split()) for text in sources(*TESTED)]
    for piece in re.split(r"^\s*(?:\.\.\.|/\* \.\.\. \*/|# \.\.\.)?$", block.text, flags=re.M):
        if not any("".join(piece.split()) in text for text in tested):
            raise Fault(f"this is in no file under {', '.join(TESTED)}:\n{piece}")


def check_covered(block, cover):
    if not (ROOT / cover).is_file():
        raise Fault(f"there is no file {cover} to cover it")
    code = block.text
    if block.language in ("sh", "console"):
        code = "\n".join(command for command, _ in steps_of(block))
        succeed(["bash", "-n"], input=code)
    if faults := list(unknown_names(code)):
        raise Fault("; ".join(faults))


def save(block, name, later):
    if not any(Path(name).parts[0] in other.text for other in later):
        raise Fault(f"no later block uses {name}")
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(block.text)


def failing_blocks(page, build):
    waiting, python = list(page.blocks), []
    while waiting:
        block = waiting.pop(0)
        try:
            if covered := re.fullmatch(r"covered by (\S+): .+", block.marker):
                check_covered(block, covered[1])
            elif saved := re.fullmatch(r"saved as (\S+)", block.marker):
                save(block, saved[1], waiting)
            elif block.marker == "excerpt":
                find_excerpt(block)
            elif (block.marker, block.language) == ("figure", "text"):
                continue
            elif block.marker:
                raise Fault(f"the marker '{block.marker}' means nothing here")
            elif block.language in ("sh", "console"):
                run_shell(block)
            elif block.language in ("python", "pycon"):
                python.append(block)
            elif block.language == "c" and "int main(" in block.text:
                has_output = waiting and (waiting[0].marker, waiting[0].language) == ("", "text")
                run_program(block, waiting.pop(0) if has_output else None, build)
            elif block.language in ("c", "cpp", "cuda", "cmake"):
                find_excerpt(block)
            else:
                raise Fault(f"there is no way to check a block of '{block.language}'")
        except Fault as fault:
            yield f"line {block.line}: {fault}"
    try:
        if python:
            run_python(python)
    except Fault as fault:
        yield f"its Python: {fault}"
