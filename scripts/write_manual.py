"""Writes the man pages and the bash completion from the command's own --help.

Usage: write_manual.py SPARVOX FOLDER
"""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

OPTION = re.compile(r" {2,6}(?:(-\w), )?(--[\w-]+)(?:=(\S+))?\s+(.*)")
COMMAND = re.compile(r"  ([a-z]+) +(.*)")


class Option(NamedTuple):
    short: str
    name: str
    value: str
    meaning: str

    def completion(self) -> str:
        """`file`, `other`, or `choice` and the one word allowed or those that the meaning lists."""
        if re.fullmatch(r"[a-z]+", self.value):
            return f"choice {self.value}"
        plain = re.sub(r" \(.*?\)", "", self.meaning)
        if listed := re.match(r"[a-z]+(, [a-z]+)* or [a-z]+(?=[:,]|$)", plain):
            return " ".join(["choice", *re.split(", | or ", listed[0])])
        return "file" if re.search(r"FILE|\w\.[a-z]", self.value) else "other"


class Help(NamedTuple):
    usage: str
    description: str
    options: list[Option]
    commands: dict[str, str]
    notes: list[str]
    examples: list[str]


def ask(*command: str) -> str:
    """What it prints, with each option's meaning on the option's own line."""
    text = subprocess.check_output(command, encoding="utf-8", timeout=300)
    return re.sub(r"\n {10,}", " ", text)


def parse(text: str) -> Help:
    head, *paragraphs = text.strip().split("\n\n")
    usage, *description = head.splitlines()
    page = Help(usage.removeprefix("Usage: "), " ".join(description), [], {}, [], [])
    for paragraph in paragraphs:
        title, *lines = paragraph.splitlines()
        if title.startswith("Example"):
            page.examples.extend(line[2:] for line in lines)
        elif title == "Commands:":
            page.commands.update(COMMAND.findall(paragraph))
        elif options := OPTION.findall(paragraph):
            page.options.extend(Option(*option) for option in options)
        else:
            page.notes.extend(re.split(r"(?<=\.)\n", paragraph))
    return page


def roff(text: str) -> str:
    """The text as one line that is no request, and that pastes back as it was."""
    escapes = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "^": r"\(ha", "~": r"\(ti", "\n": " "}
    return r"\&" + text.translate(str.maketrans(escapes))


def man_page(name: str, summary: str, page: Help, version: str) -> Iterator[str]:
    yield f'.TH {name.upper()} 1 "" "{version}" "Sparvox Manual"\n.nh\n.ad l'
    yield f".SH NAME\n{name} \\- {roff(summary)}"
    yield f".SH SYNOPSIS\n{roff(page.usage)}\n.SH DESCRIPTION"
    yield "\n.PP\n".join(map(roff, [page.description, *page.notes]))
    if page.commands:
        yield ".SH COMMANDS"
    for command, meaning in page.commands.items():
        yield f".TP\n.BR sparvox\\-{command} (1)\n{roff(meaning)}"
    if page.options:
        yield ".SH OPTIONS"
    for short, option, value, meaning in page.options:
        names = roff(f"{short}, {option}" if short else option)
        yield f".TP\n\\fB{names}\\fR \\fI{roff(value)}\\fR\n{roff(meaning)}"
    if page.examples:
        yield "\n".join([".SH EXAMPLES\n.EX", *map(roff, page.examples), ".EE"])
    if not page.commands:
        yield ".SH SEE ALSO\n.BR sparvox (1)"


def completion_tables(pages: dict[str, Help]) -> Iterator[str]:
    yield "declare -gA _sparvox_options=() _sparvox_kinds=() _sparvox_values=()"
    yield f"_sparvox_commands='{' '.join(pages)}'"
    for command, page in pages.items():
        yield f"_sparvox_options[{command}]='{' '.join(option.name for option in page.options)}'"
        if kinds := re.search(r"\.\.\.\] ([a-z|]+) ", page.usage):
            yield f"_sparvox_kinds[{command}]='{kinds[1].replace('|', ' ')}'"
        for option in page.options:
            if option.value:
                yield f"_sparvox_values[{command}{option.name}]='{option.completion()}'"


def write(path: Path, lines: Iterator[str], ending: str = "") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n" + ending, "utf-8")


def main(sparvox: str, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    try:
        version = ask(sparvox, "--version").strip()
    except (OSError, subprocess.SubprocessError) as error:
        # Some login nodes let no MPI program start, which should not fail the whole build.
        print(f"No man pages or completion, as the command does not run here: {error}")
        return
    top = parse(ask(sparvox, "--help"))
    pages = {command: parse(ask(sparvox, command, "--help")) for command in top.commands}

    man = folder / "man/man1"
    write(man / "sparvox.1", man_page("sparvox", "Transport through 3D images", top, version))
    for command, page in pages.items():
        name = f"sparvox-{command}"
        write(man / f"{name}.1", man_page(name, top.commands[command], page, version))
    logic = Path(__file__).with_name("completion.bash").read_text("utf-8")
    write(folder / "completions/sparvox", completion_tables(pages), logic)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
