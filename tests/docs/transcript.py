"""Whether the output that a page shows is what a command printed."""

import re

DECIMAL = r"-?\d+\.\d+(?:e[-+]?\d+)?"
PRINTED_NUMBER = r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)"
LOOSEST_TOLERANCE = 2e-4  # Two permeabilities that are each within the default of the truth.


def numbers_agree(shown, printed):
    digits, _, exponent = shown.partition("e")
    last_place = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
    allowed = max(1.01 * last_place, LOOSEST_TOLERANCE * abs(float(shown)))
    return abs(float(shown) - float(printed)) <= allowed


def lines_agree(shown, printed):
    parts = re.split(f"({DECIMAL})", shown)
    words = [re.escape(part).replace(re.escape("..."), ".*") for part in parts[::2]]
    found = re.fullmatch(PRINTED_NUMBER.join(words), printed)
    return bool(found) and all(map(numbers_agree, parts[1::2], found.groups()))


def lines_of(text):
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def agrees(shown, printed):
    """Of lists of lines. `...` stands for part of a line or, alone, for any number of lines."""
    if not shown:
        return not printed
    if shown[0] == "...":
        return any(agrees(shown[1:], printed[skip:]) for skip in range(len(printed) + 1))
    return bool(printed) and lines_agree(shown[0], printed[0]) and agrees(shown[1:], printed[1:])


def shows(text, stdout, stderr):
    """Messages depend on the machine, so a page need not show them all."""
    lines = lines_of(text)
    messages = [line for line in lines if line.startswith("sparvox: ")]
    results = [line for line in lines if line not in messages]
    return (not results or agrees(results, lines_of(stdout))) and all(
        any(lines_agree(message, line) for line in lines_of(stderr)) for message in messages
    )
