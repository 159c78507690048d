"""The solvers on problems that we did not make."""

import json
from decimal import Decimal

import numpy as np
import pytest

import lab
from lab.data.readers.nist import read_nist
from lab.data.readers.regression import read_regression
from lab.reference.digits import digits

SETS = ["Filip", "Longley", "NoInt1", "Norris", "Pontius", "Wampler1", "Wampler3"]


def load(folder, name):
    text = (folder / f"{name}.dat").read_text()
    model = read_regression(text)
    return model.A, model.b, read_nist(text).coefficients


@pytest.mark.parametrize("name", SETS)
def test_lab_fit_prints_all_fifteen_certified_digits(name, nist, command):
    printed = json.loads(command("fit", nist / f"{name}.dat", "--json").stdout)["coefficients"]
    assert [Decimal(f"{Decimal(each['value']):.14e}") for each in printed] == load(nist, name)[2]


@pytest.mark.parametrize("name", SETS)
def test_refinement_solves_the_stored_problem_and_the_default_keeps_full_rank(name, nist):
    A, b, certified = load(nist, name)
    assert lab.refine(A, b, "float64", "float64", "float128").coefficient_digits.min() >= 14.5
    fit = lab.lstsq(A, b)
    assert (fit.rank, fit.status) == (len(certified), "ok")
    assert min(map(digits, fit.x, certified)) >= {"Filip": 7, "Pontius": 11}.get(name, 9)


def test_householder_gets_ten_digits_of_longley(nist):
    A, b, certified = load(nist, "Longley")
    assert min(map(digits, lab.lstsq(A, b, "householder").x, certified)) >= 10


def test_the_experiment_sets_numpy_beside_the_lab(nist, command, tmp_path):
    command(
        "run", "nist", "--data", nist, "--out", tmp_path, "--format", "float64", "--method", "svd"
    )
    rows = np.genfromtxt(tmp_path / "nist.csv", delimiter=",", names=True, dtype=None)
    assert rows[rows["dataset"] == "Filip"]["digits"].round().tolist() == [9, 0]


def test_a_file_cut_short_is_refused(nist):
    with pytest.raises(ValueError, match="promises 16 observations"):
        read_nist((nist / "Longley.dat").read_text().rstrip().rpartition("\n")[0])
