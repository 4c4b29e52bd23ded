"""The check of the manual notices each kind of fault. Usage: test_check.py BUILD"""

import sys
import tempfile
import unittest
from pathlib import Path

from check import faults_of
from page import Page

BUILD = Path(sys.argv.pop(1)).resolve()
PROGRAM = '```c\n#include <stdio.h>\nint main(void) { puts("one"); }\n```\n'
COVERED = "<!-- covered by scripts/test: it is slow -->\n"

SOUND = f"""# A `page`, with words
[Here](#a-page-with-words) are `svx_grid_`, `svx_grid_commit` and `cli/main.c`.
```console
$ export N=1.23456
$ printf 'a %s b\\nc\\nd\\ne 7\\n' $N
a    1.2345 ...
...
e 7
$ sparvox fly
sparvox: 'fly' is not a command; ...
$ echo $?
2
```
<!-- saved as note.txt -->
```text
kept
```
```sh
grep kept note.txt
test $N = 1.23456
```
```python
x = 2
```
```pycon
>>> x + 1
3
```
{PROGRAM}```text
one
```
```c
if (svx_context_create(&ctx)
    != SVX_OK)
```
{COVERED}```sh
sudo build/sparvox tortuosity huge.tif --phase 0
```
"""

FAULTY = {
    "[a](nowhere.md)": "leads nowhere",
    "[a](#nowhere)": "leads nowhere",
    "`svx_grid_comm`": "not in the code",
    "| `svx_grid_` | Does |\n|---|---|\n| `erode`, `comm` | `a` |\n": "svx_grid_comm is not in",
    "`cli/nothing.c`": "no file",
    "`sparvox info --tol 1`": "no option --tol",
    "```sh\ntrue\n": "not closed",
    "```sh\nfalse\ntrue\n```": "fails",
    "```sh\nfalse | cat\n```": "fails",
    "```sh\necho sudo\n```": "change this machine",
    "```console\n$ false\n$ true\n```": "fails",
    "```console\n$ echo 1.237\n1.235\n```": "prints something else",
    "```console\n$ echo 100001\n100000\n```": "prints something else",
    "```console\n$ echo a; echo b\na\n```": "prints something else",
    "```console\n$ true\nsparvox: hello\n```": "prints something else",
    "```python\n1 / 0\n```": "ZeroDivisionError",
    "```pycon\n>>> 1\n2\n```": "Expected",
    f"{PROGRAM}```text\ntwo\n```": "prints something else",
    "```c\nsvx_grid_commit(grid, 1, 2);\n```": "in no file",
    "```text\nwords\n```": "no way to check",
    "<!-- skip -->\n```sh\ntrue\n```": "means nothing",
    "<!-- saved as a.c -->\n```c\nint a;\n```": "no later block",
    "<!-- covered by nothing: at all -->\n```sh\ntrue\n```": "no file",
    f"{COVERED}```sh\nsparvox solve --phase 0\n```": "no option --phase",
    f"{COVERED}```sh\ncmake -DSPARVOX_NOTHING=ON\n```": "not in the code",
}


def faults_in(text, name="page.md"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / name
        path.write_text(text)
        return "\n".join(faults_of(Page(path), BUILD))


class Check(unittest.TestCase):
    def test_passes_a_sound_page(self):
        self.assertEqual(faults_in(SOUND), "")

    def test_names_each_fault(self):
        for text, fault in FAULTY.items():
            with self.subTest(text):
                self.assertIn(fault, faults_in(text))

    def test_holds_the_options_against_the_help(self):
        faults = faults_in("`--fly`", "commands.md")
        for fault in ("--fly is here but", "--phase is in --help but", "info has no section"):
            self.assertIn(fault, faults)


if __name__ == "__main__":
    unittest.main()
