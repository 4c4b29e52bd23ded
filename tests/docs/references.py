"""What a page points at exists: links, files, names in the code, and the command's options."""

import re
import subprocess
from functools import cache

from page import ROOT, Page

FOLDERS = (
    "bench|cli|cmake|core|docs|examples|include|io|jobs|kernels|mpi|python|scripts|src|tests|.ci"
)
OPTION = r"(?<![\w-])--[a-z][a-z-]*[a-z]"


@cache
def sources(*folders):
    """The text of each file in those folders, but for pages and the tests of this check."""
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file()]
    return [
        path.read_text(encoding="utf-8", errors="replace")
        for path in paths
        if path.suffix not in (".md", ".png", ".pyc") and path.name != "test_check.py"
    ]


@cache
def help_of(*command):
    return subprocess.check_output(["sparvox", *command, "--help"], text=True)


def commands():
    return re.findall(r"^  (\w+)  ", help_of(), re.MULTILINE)


def options_of(command):
    return set(re.findall(rf"^ {{2,6}}(?:-\w, )?({OPTION})", help_of(command), re.MULTILINE))


def broken_links(page):
    for link in page.links():
        name, _, anchor = link.partition("#")
        target = page.path.parent / name if name else page.path
        if "://" in link:
            continue
        if not target.exists() or (anchor and anchor not in Page(target).anchors()):
            yield f"the link {link} leads nowhere"


def unknown_names(code):
    """Of code that is not run: a span in the prose, or a block that something else covers."""
    everything = [*sources(*FOLDERS.split("|")), (ROOT / "CMakeLists.txt").read_text()]
    for name in re.findall(r"(?:\b|(?<=-D))(?:svx|SVX|SPARVOX)_\w+", code):
        whole = re.compile(name + ("" if name.endswith("_") else r"\b"))
        if not any(whole.search(text) for text in everything):
            yield f"{name} is not in the code"
    for path in re.findall(rf"(?<![\w/.-])(?:{FOLDERS})/[a-z_*][\w/.*-]*\w", code):
        if not any(ROOT.glob(path)):
            yield f"there is no file {path}"
    for command, rest in re.findall(r"\bsparvox (\w+)([^\n|;&#]*)", code.replace("\\\n", "")):
        if command in commands():
            for option in set(re.findall(OPTION, rest)) - options_of(command):
                yield f"sparvox {command} has no option {option}"


def unmatched_options(page):
    """The page of commands names every command and option that --help lists, and no other."""
    listed = {"--version"}.union(*map(options_of, commands()))
    named = set(re.findall(OPTION, " ".join(page.code_spans())))
    yield from (f"{option} is in --help but not here" for option in sorted(listed - named))
    yield from (f"{option} is here but not in --help" for option in sorted(named - listed))
    yield from (f"{name} has no section" for name in commands() if name not in page.anchors())
