"""The public headers still declare all that promised.txt lists, and the library exports it.

Usage: test_promised.py LIBRARY, or test_promised.py --add to list what the headers have gained.

A line of the list is a function with its types, a type, a macro, a constant, or a member with its
place in its struct or enum. What a comment calls private is left out, and so is all CUDA C++.
"""

import re
import subprocess
import sys
import unittest
from pathlib import Path

LIST = Path(__file__).with_name("promised.txt")
HEADERS = Path(__file__).parents[2] / "include" / "sparvox"
DECLARATION = re.compile(
    r"(?P<private>@\s*)?^(?:"
    r"(?:typedef (?P<kind>struct|enum)[^;{]*|enum )\{(?P<body>[^}]*)\} ?(?P<name>\w*);"
    r"|(?P<function>(?:SVX_API|SVX_FN|typedef) [^;{(]*)\((?P<parameters>[^;{]*)\)"
    r"|(?P<opaque>typedef struct \w+) \w+;"
    r"|(?P<macro>#define (?!\w+_H$|SVX_EMIT)\w+(?:\([^)]*\))?))",
    re.MULTILINE,
)


def without_comments(text):
    """Leaves @ for a comment that makes the next declaration private, and $ for the last member."""

    def mark(comment):
        if re.match(r"/\*\*< Private", comment[0]):
            return "$"
        return "@" if re.match(r"/\*\* (Private|All members are private)", comment[0]) else ""

    return re.sub(r"/\*.*?\*/", mark, text, flags=re.DOTALL)


def members_of(body):
    for declaration in re.sub(r"[^;]*;\s*\$", "", body).split(";")[:-1]:
        if "(" in declaration:
            yield declaration
            continue
        first, *others = declaration.split(",")
        base = re.match(r"\s*(const )?\w+", first)[0]
        yield from (first, *(f"{base} {other}" for other in others))


def lines_of(found):
    if found["private"]:
        return
    if found["function"]:
        types = re.sub(r"(?<=[\w*])(\s+|(?<=\*))\w+(?=(\[\d+\])*(,|$))", "", found["parameters"])
        yield f"{found['function']}({types})"
    elif found["body"] is None:
        yield found["opaque"] or found["macro"]
    elif found["kind"]:
        body = found["body"]
        members = members_of(body) if found["kind"] == "struct" else body.split(",")
        for place, member in enumerate(members):
            yield f"{found['kind']} {found['name']} {place}: {member}"
    else:
        yield from (f"enum {constant.split('=')[0]}" for constant in found["body"].split(","))


def declared_in(text):
    lines = (
        line for found in DECLARATION.finditer(without_comments(text)) for line in lines_of(found)
    )
    return [re.sub(r"(?<=[*(]) | (?=\[)", "", " ".join(line.split())) for line in lines]


def declared():
    return [
        f"{header.name}: {line}"
        for header in sorted(HEADERS.glob("*.h"))
        for line in declared_in(header.read_text())
    ]


def promised():
    return LIST.read_text().splitlines()


class Promise(unittest.TestCase):
    maxDiff = None

    def test_nothing_was_removed_or_changed(self):
        self.assertEqual(sorted(set(promised()) - set(declared())), [])

    def test_all_that_is_new_is_listed(self):
        new = sorted(set(declared()) - set(promised()))
        self.assertEqual(new, [], f"to promise these for good, run {__file__} --add")

    def test_the_library_exports_each_function(self):
        symbols = subprocess.check_output(["nm", "-D", "--defined-only", sys.argv[1]], text=True)
        functions = re.findall(r"SVX_API .*?(\w+)\(", "\n".join(promised()))
        self.assertGreater(len(functions), 150)
        self.assertEqual(sorted(set(functions) - set(symbols.split())), [])

    def test_only_what_breaks_a_caller_counts_as_a_change(self):
        header = (
            "typedef enum svx_e { SVX_A, SVX_B } svx_e;\n"
            "typedef struct svx_s {\n int n, *m; /**< Counts. */\n"
            " long own; /**< Private. */\n} svx_s;\n"
            "SVX_API int svx_f(const svx_s *s, double x[3], svx_e e);\n"
        )
        for old, new, breaks in (
            ("svx_f", "svx_g", True),
            ("const svx_s", "svx_s", True),
            ("double x[3], svx_e e", "svx_e e, double x[3]", True),
            ("SVX_A, SVX_B", "SVX_B, SVX_A", True),
            ("int n, *m", "int k, n, *m", True),
            ("*m;", "m;", True),
            ("SVX_B", "SVX_B, SVX_C", False),
            ("*m;", "*m, k;", False),
            ("long own", "int other", False),
            ("*s, double x[3], svx_e e", "*t,\n double y[3], svx_e kind", False),
        ):
            with self.subTest(new):
                lost = set(declared_in(header)) - set(declared_in(header.replace(old, new)))
                self.assertEqual(bool(lost), breaks)


if __name__ == "__main__":
    if sys.argv[1] == "--add":
        LIST.write_text("".join(f"{line}\n" for line in dict.fromkeys(declared() + promised())))
    else:
        unittest.main(argv=sys.argv[:1])
