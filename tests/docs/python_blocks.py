"""Runs the python and pycon blocks on standard input, in order and with one set of names."""

import doctest
import json
import sys

names = {"__name__": "__main__"}
runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
for line, _, language, text in json.load(sys.stdin):
    if language == "python":
        exec(compile("\n" * line + text, "the page", "exec"), names)
    else:
        session = doctest.DocTestParser().get_doctest(text, names, "pycon", "the page", line)
        runner.run(session, clear_globs=False)
        names = session.globs
sys.exit(runner.failures > 0)
