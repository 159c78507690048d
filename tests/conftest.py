import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from lab.arithmetic.compiled.uncompiled import allowance
from lab.arithmetic.engines import recipes
from lab.cli import main

recipes.BUDGET = allowance.left = 0  # Even small tests go through the quick kernels.

DATA = Path(os.environ.get("LAB_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def outside_data(name):
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not part of the project; set LAB_TEST_DATA to a folder with it")
    return DATA / name


@pytest.fixture
def nist():
    return outside_data("nist")


@pytest.fixture
def hamming():
    return outside_data("fpbench") / "hamming.fpcore"


@pytest.fixture
def housing():
    return outside_data("california_housing.csv")


@pytest.fixture
def command():
    """Run `lab` in this process. An exception that the command lets through fails the test."""

    def run(*words, input=None, status=0):
        result = CliRunner().invoke(
            main, list(map(str, words)), input=input, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return run
