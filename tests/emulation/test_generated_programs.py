"""Random programs give the bits of their twins, which are written on NumPy's scalars."""

import random
import re
import runpy

import numpy as np
import pytest

import lab

PROGRAMS = 60
FLOATS = "0.1", "0.75", "3.0", "1e-3", "2.5e2", "7.3"
INTEGERS = "1", "2", "3", "7", "10"


class Writer:
    """Writes a program with marks: «a float that is made», and ⟨a function of one⟩."""

    numbers, operators = ("a", "b", "x", "items[0]", "items[-1]", "rows[1][k]"), "+-*/"

    def __init__(self, seed):
        self.pick = random.Random(seed).choice

    def leaf(self):
        ratio = f"(k + {self.pick(INTEGERS)}) / {self.pick(INTEGERS)}"
        return self.pick([*self.numbers, f"«{self.pick(FLOATS)}»", f"«{ratio}»"])

    def special(self, x):
        return self.pick([f"⟨sqrt⟩(abs({x}))", f"({x} {self.pick('+-*/')} {self.pick(INTEGERS)})"])

    def value(self, depth=2):
        if not depth:
            return self.leaf()
        x, y = self.value(depth - 1), self.value(self.pick(range(depth)))
        binary = f"({x} {self.pick(self.operators)} {y})"
        chosen = f"({x} if {self.question()} else {y})"
        others = f"-{x}", f"helper({x}, {y})", f"max({x}, {y})", chosen, self.special(x)
        return self.pick([binary, self.pick(others)])

    def question(self):
        simple = f"{self.leaf()} {self.pick(['<', '<=', '>', '>=', '==', '!='])} {self.leaf()}"
        return self.pick([simple, simple, f"{simple} < {self.leaf()}", f"not {simple} or k"])

    def block(self, depth):
        lines = []
        for _ in range(3):
            target, sign = self.pick(self.numbers), self.pick(["", *self.operators])
            options = [[f"{target} {sign}= {self.value()}"]] * 3
            options.append([f"items.append({self.value()})"])
            options.append([f"items = [{self.value(1)} - x for x in items]"])
            if depth:
                first, second = ([f"    {x}" for x in self.block(depth - 1)] for _ in range(2))
                options.append([f"if {self.question()}:", *first, "else:", *second])
                options.append(["for k in range(2):", *first])
                loop = f"while n < 4 and ({self.question()}):"
                options.append([loop, "    n += 1", *first])
            lines += self.pick(options)
        return lines

    def program(self):
        body = ["k = n = 0", "x, items, rows = a, [a, b], [[a, a], [b, a]]", *self.block(2)]
        body.append("return [a, b, x, *items, *rows[1]]")
        helper = f"def helper(p, q):\n    return p {self.pick(self.operators)} q\n"
        return helper + "def program(a, b):\n" + "".join(f"    {line}\n" for line in body)


class IntegerWriter(Writer):
    operators = "+", "-", "*", "//", "%", "&", "|", "^"

    def leaf(self):
        return self.pick([*self.numbers, self.pick(INTEGERS), f"{self.pick(INTEGERS)}**40"])

    def special(self, x):
        return self.pick(
            [f"⟨isqrt⟩(abs({x}))", f"({x} << 70)", f"pow({x}, 5, 10**30)", f"sum(divmod({x}, 7))"]
        )


def load(path, text, number, module):
    text = re.sub("⟨(.*?)⟩", rf"{module}.\1", re.sub("«(.*?)»", rf"{number}(\1)", text))
    path.write_text("import math\nimport numpy as np\n" + text)
    return runpy.run_path(str(path))["program"]


def outcome(program, *args):
    try:
        return program(*args)
    except ZeroDivisionError:
        return None


def bits(numbers):
    return numbers and [float(x).hex() for x in numbers]


@pytest.mark.parametrize("format", ["float16", "float32"])
def test_a_program_gives_the_bits_of_numpys_scalars(format, tmp_path):
    kind, compared = getattr(np, format), 0
    for seed in range(PROGRAMS):
        text = Writer(seed).program()
        ours = lab.emulate(load(tmp_path / f"ours{seed}.py", text, "", "math"), format)
        theirs = load(tmp_path / f"theirs{seed}.py", text, f"np.{format}", "np")
        # Python's floats raise where NumPy's divide by zero.
        if found := outcome(ours, 1.7, -0.3):
            with np.errstate(all="ignore"):
                expected = theirs(kind(1.7), kind(-0.3))
            assert {type(x) for x in expected} == {kind}
            assert bits(found) == bits(expected), text
            compared += 1
    assert compared > PROGRAMS / 2


def test_in_float64_it_gives_pythons_own_bits_and_errors(tmp_path):
    for seed in range(PROGRAMS):
        text = Writer(seed).program()
        program = load(tmp_path / f"program{seed}.py", text, "", "math")
        found = outcome(lab.emulate(program, "float64"), 1.7, -0.3)
        assert bits(found) == bits(outcome(program, 1.7, -0.3)), text


def test_a_program_of_integers_gives_what_it_gave(tmp_path):
    largest = 0
    for seed in range(PROGRAMS):
        text = IntegerWriter(seed).program()
        program = load(tmp_path / f"program{seed}.py", text, "", "math")
        found = outcome(lab.emulate(program, "bfloat16"), 3**50, -12345)
        assert found == outcome(program, 3**50, -12345), text
        assert all(type(x) is int for x in found or ())
        largest = max([largest, *(found or ())])
    assert largest > 2**128
