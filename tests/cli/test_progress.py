"""A slow command says what it is doing, on a terminal only, and never inside its own output."""

import io
import sys
import time

import click
import pytest

from lab.cli import main, progress


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def screen(self):
        """What stays visible, once each carriage return has been typed over."""
        lines = []
        for line in self.getvalue().split("\n"):
            shown = ""
            for part in line.split("\r"):
                shown = part + shown[len(part) :]
            lines.append(shown.rstrip())
        return lines


def wait_for(terminal, text):
    for _ in range(2000):
        if text in terminal.getvalue():
            return
        time.sleep(0.005)
    pytest.fail(f"{text!r} never appeared")


@pytest.fixture
def attach(monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setattr(progress, "TICK", 0.001)

    def both_streams(stream):
        monkeypatch.setattr(sys, "stdout", stream)
        monkeypatch.setattr(sys, "stderr", stream)
        return stream

    return both_streams


def test_the_line_is_wiped_before_other_output_and_at_the_end(attach):
    terminal = attach(Terminal())
    with progress.progress("Reading") as announce:
        wait_for(terminal, "Reading...")
        click.echo("a")
        print("b")
        announce("Solving")
        wait_for(terminal, "Solving...")
    assert terminal.screen() == ["a", "b", ""]


def test_a_pipe_gets_no_progress(attach):
    pipe = attach(io.StringIO())
    with progress.progress("Reading"):
        time.sleep(0.02)
    assert not pipe.getvalue()


@pytest.mark.parametrize(
    ("words", "task"),
    [
        ("fit line.csv --format float32 --method mgs", "Fit 1 of 1: mgs in float32"),
        ("explain third.py:third 1", "Following third in dec4"),
        ("run formats --out out", "Experiment 1 of 1: formats"),
    ],
)
def test_commands_name_their_tasks(attach, monkeypatch, tmp_path, words, task):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "line.csv").write_text("x,y\n1,2\n2,3\n4,4\n")
    (tmp_path / "third.py").write_text("def third(x):\n    return x / 3\n")
    terminal, name = attach(Terminal()), progress._Line.name

    def slowly(line, task):
        name(line, task)
        wait_for(terminal, task)

    monkeypatch.setattr(progress._Line, "name", slowly)
    main(words.split(), standalone_mode=False)
    assert task in terminal.getvalue()
    assert task not in "".join(terminal.screen())
