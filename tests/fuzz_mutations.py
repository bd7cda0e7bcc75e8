"""Ways to spoil text and nested values. Each takes a `random.Random`."""

import copy
import re

# No piece may name a host: a spoiled input must have nowhere to connect to.
PIECES = [
    *"\"',;|\t\n\r :=#%&<>{}[]()\\/*?!-+.^$@`~0",
    *[
        "",
        "\r\n",
        "\n\n",
        "\0",
        "\x1a",
        "\ufeff",
        "\xa0",
        "\u2028",
        "\u202e",
        "ß",
        "İ",
        "٣",
        "²",
        "１",
        "😀",
        "e\u0301",
    ],
    *["-1", "-0", "1e999", "1e-999", "9" * 19, "9" * 400, "9" * 5000, "1,234.5", "1.234,5", "0x1F", "1_0", "50%", "$5"],
    *["nan", "inf", "-inf", "null", "true", "N/A", "Total", "^.*$", "*", "sep=;", "x" * 3000, "(" * 300, "[" * 300],
    *["0000-00-00", "9999-12-31 23:59:60", "31/2/2024", "24:00", "2024-01-01T00:00+99:99", "1 Jan 99999", "12:30 PM"],
]
NUMBERS = [0, 1, -1, 2, 7, 0.5, 1e-320, 1e308, 2**31, 2**63, 10**30, float("inf"), float("nan")]
_WORD = re.compile(r"[\w.]+")


def spoiled_text(random, text, pieces=()):
    for _ in range(random.choice([1, 1, 2, 3, 6])):
        words, lines = list(_WORD.finditer(text)), text.splitlines(keepends=True)
        piece = random.choice(pieces if pieces and random.random() < 0.5 else PIECES)
        start = random.randint(0, len(text))
        end = min(len(text), start + random.choice([0, 0, 1, 3, 20]))
        match random.randrange(9):
            case 0 | 1 | 2 if words:
                word = random.choice(words)
                other = piece if random.random() < 0.7 else random.choice(words)[0]
                text = text[: word.start()] + other + text[word.end() :]
            case 3 if words:
                text = text.replace(
                    random.choice([random.choice(words)[0], text[start : start + 1] or "x"]), piece[:30]
                )
            case 4 if lines:
                lines.insert(random.randint(0, len(lines)), random.choice(lines) * random.choice([1, 1, 30]))
                text = "".join(lines)
            case 5 if lines:
                first = random.randrange(len(lines))
                text = "".join(lines[:first] + lines[first + random.choice([1, 1, 5, len(lines)]) :])
            case _:
                text = text[:start] + piece + text[end:]
    return text


def spoiled_bytes(random, content):
    content = bytearray(content)
    for _ in range(random.choice([1, 2, 8])):
        start = random.randint(0, len(content))
        content[start : start + random.choice([0, 1, 1, 1, 4, len(content)])] = random.randbytes(1)
    return bytes(content)


def spoiled_value(random, value):
    """A copy of nested lists and dicts, with a few entries gone, swapped or replaced."""
    value = copy.deepcopy(value)
    for _ in range(random.choice([1, 1, 2, 3])):
        if not (places := list(_places(value))):
            break
        (holder, key), (donor, other) = random.choice(places), random.choice(places)
        if random.random() < 0.15:
            del holder[key]
            continue
        odd = [random.choice(PIECES), random.choice(NUMBERS), copy.deepcopy(donor[other])]
        holder[key] = random.choice([*odd * 3, None, True, [], {}, [holder[key]], {"x": holder[key]}, {1: None}])
    return value


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])
