"""Each experiment's prediction, in its docstring, holds on its committed data.

`make check-results` keeps those data current. A test has the name of its experiment.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lab
from lab.arithmetic import as_arithmetic
from lab.experiments import catalogue
from lab.experiments.regression._toys import WAVE, on_wave
from lab.report.summary import Summary

RESULTS = Path(__file__).parents[2] / "results"


@pytest.fixture
def name(request):
    return request.node.originalname.removeprefix("test_")


@pytest.fixture
def data(name):
    return pd.read_csv(RESULTS / f"{name}.csv")


@pytest.fixture
def tables(name):
    return Summary.read(RESULTS / f"{name}.summary.json").tables


@pytest.fixture
def computed():
    """The figures of the regression lecture, as housing_numbers finds them."""
    numbers = pd.read_csv(RESULTS / "housing_numbers.csv", index_col="quantity")["computed"]
    return pd.to_numeric(numbers.str.lstrip("'"), errors="coerce")


def medians(data, rows, columns, value="digits", **where):
    for column, wanted in where.items():
        data = data[data[column] == wanted]
    return data.pivot_table(value, rows, columns, "median")


def per_decade(table):
    """Each column's slope against the logarithm of the index."""
    return pd.Series(np.polyfit(np.log10(table.index), table, 1)[0], table.columns)


def test_every_experiment_in_a_chapter_has_its_test():
    names = [name for name, entry in catalogue().items() if entry.path.parent.name]
    assert [name for name in names if f"test_{name}" not in globals()] == []


def test_formats(data):
    for name, rows in data.groupby("format"):
        numbers, u = as_arithmetic(name).format, as_arithmetic(name).u
        is_normal = rows["first"] >= float(numbers.radix) ** numbers.emin
        normal, subnormal = rows[is_normal], rows[~is_normal]
        steps = normal["spacing"].to_numpy()
        assert steps[1:] / steps[:-1] == pytest.approx(numbers.radix)
        assert (normal["spacing"] / normal["first"]).to_numpy() == pytest.approx(2 * u)
        assert (normal["spacing"] / normal["last"] > 2 * u / numbers.radix).all()
        assert (subnormal["spacing"] == steps[0]).all()
    assert (data["spacing"] / data["first"]).max() == 1


def test_harmonic(data):
    for name, rows in data.groupby("format"):
        stalls = rows[rows["last"]].set_index("rounding")
        n, total = stalls.loc["nearest", ["n", "sum"]]
        half_spacing = as_arithmetic(name).u * 2 ** np.floor(np.log2(total))
        assert 1 / n == pytest.approx(half_spacing, rel=0.02)
        assert stalls.loc["down", "n"] < n
        ends = rows.groupby("rounding").last()
        true = np.log(ends.loc["stochastic", "n"]) + np.euler_gamma
        assert ends.loc["up", "sum"] > 1.25 * true
        if true < as_arithmetic(name).format.largest:
            assert ends.loc["stochastic", "sum"] == pytest.approx(true, rel=0.05)


def test_summation(data):
    for name in "bfloat16", "float16":
        kept, u = medians(data, "n", "method", format=name), as_arithmetic(name).u
        assert kept["sequential"].loc[: 1 / u].min() > 2
        assert kept["sequential"].loc[8 / u :].max() < 0.2
        assert kept["stochastic"].min() > 1
    assert per_decade(medians(data, "n", "method", format="float32").loc[32:])[
        "stochastic"
    ] == pytest.approx(-0.5, abs=0.1)
    for name in data["format"].unique():
        kept = medians(data, "n", "method", format=name)
        careful = kept[["pairwise", "compensated", "wide accumulator"]]
        assert careful.min(axis=None) > as_arithmetic(name).format.digits - 0.3


def test_hardware(data):
    errors = medians(data, "n", "method", "relative error").loc[64:]
    growth = per_decade(np.log10(errors))
    assert growth[["v100", "a100", "h100"]].to_numpy() == pytest.approx(1, abs=0.15)
    assert growth[["accumulator", "stochastic"]].to_numpy() == pytest.approx(0.5, abs=0.15)
    assert per_decade(np.log10(errors.loc[:8192]))["3 random bits"] == pytest.approx(1, abs=0.15)
    longest = errors.iloc[-1]
    assert longest["v100"] > longest["a100"] > longest["h100"] > 30 * longest["accumulator"]
    assert longest["3 random bits"] > 10 * longest["stochastic"]
    kept = medians(data, "cond", "method")
    assert kept.loc[1e4, "float64"] > 7 > 0.5 > kept.loc[1e4, "a100"]
    assert kept.loc[100, "a100"] > 2 > 1 > kept.loc[100, ["mxfp8_e4m3", "mxfp4_e2m1"]].max()


def test_x0(data):
    lost = -per_decade(medians(data, "x0", "method", format="float64").loc[10:1e7])
    assert lost[["sums", "normal"]].tolist() == pytest.approx([2, 2], abs=0.1)
    assert lost[["cgs", "mgs", "householder", "svd"]].max() < 1.1
    assert abs(lost["centred"]) < 0.1
    centred = medians(data, "x0", "method", format="float32")["centred"]
    assert centred.loc[:1e3].min() > 6.5
    assert centred.loc[1e6:].median() < 3


def test_x0_error(data):
    rows = data[data["format"] == "float32"].set_index(["method", "x0"]).sort_index()
    assert rows.loc[("sums", 1e3), "error"] == pytest.approx(0.12, rel=0.05)
    assert rows.loc[("sums", 1e4), "status"] == "breakdown"
    assert rows.loc[(["mgs", "centred"], [1e3, 1e4]), "error"].max() < 2**-24


def test_worked_qr(data):
    value = medians(data, "step", "format", "value")["float64"]
    steps = ["R₁₂ q₁ = 2, the mean of x", "intercept = 2/3", "slope = 1/2"]
    assert value[steps].tolist() == pytest.approx([2, 2 / 3, 1 / 2], rel=1e-14)


def test_delta(data):
    lost = per_decade(medians(data, "delta", "method", format="float64").loc[:0.03])
    assert lost[["normal", "householder", "svd", "truncated"]].tolist() == pytest.approx(
        [2, 1, 1, 0], abs=0.15
    )


def test_delta_slopes(data):
    rows = data[data["delta"] <= 1e-3]
    full, cut = (rows[rows["method"] == method] for method in ("svd", "truncated"))
    assert (full["b1"] * full["delta"]).to_numpy() == pytest.approx(-0.031, rel=0.03)
    assert (full["b2"] * full["delta"]).to_numpy() == pytest.approx(0.031, rel=0.03)
    assert full["rss"].min() > cut["rss"].max() / 2
    assert cut[["b1", "b2"]].to_numpy() == pytest.approx(0.5, abs=0.005)


def test_methods(data):
    cost = data.groupby("method")["operations"].first() / (400 * 20**2)
    assert cost[["normal", "mgs", "householder"]].tolist() == pytest.approx([1, 2, 2], abs=0.3)
    assert cost["svd"] > 10 * cost["householder"]
    lost = -per_decade(medians(data, "target", "method", format="float64").loc[1e2:1e6])
    assert lost[["normal", "cgs", "mgs_qtb"]].to_numpy() == pytest.approx(2, abs=0.25)
    assert lost[["mgs", "householder", "svd"]].to_numpy() == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize(("format", "cond"), [("float32", 1e3), ("float64", 1e6)])
def test_residual(data, format, cond):
    kept = medians(data, "residual", "method", format=format)
    qr = ["mgs", "householder"]
    assert per_decade(kept.loc[: 1 / cond])[qr].to_numpy() == pytest.approx(0, abs=0.15)
    assert per_decade(kept.loc[1 / cond :])[qr].to_numpy() == pytest.approx(-1, abs=0.15)
    assert 0 < kept.loc[1, "householder"] - kept.loc[1, "normal"] < 1


def test_iterative(data, tables):
    power = per_decade(np.log10(medians(data, "cond", "method", "steps")))
    assert power[["cgls", "lsqr"]].between(0.5, 1).all()
    assert 1.5 < power["gd"] <= 2
    digits = {start: float(digits) for start, _, digits in tables[-1].rows}
    assert digits["(0, 0)"] > 15
    assert digits["(2, 2)"] < 1


def test_network(data, tables):
    fill = {order: int(factor) - int(gram) for order, gram, factor in tables[0].rows}
    assert fill["row order"] > 3 * fill["minimum degree"]
    kept = medians(data[data["format"] != "float16"], ["format", "method"], "heights")
    assert 2 < (kept["centred"] - kept["raw"]).median() < 3


def test_bundle(data):
    kept = medians(data, "spread", "method", format="float64")
    slopes = per_decade(kept.loc[:0.01])
    assert slopes[["schur", "qr", "qr_normal"]].tolist() == pytest.approx([2, 1, 1], abs=0.2)
    final = medians(data, "spread", ["format", "method"], "reprojection")
    assert final["float64"].max(axis=None) < 1
    reached = final["float32"].div(final["float64", "qr"], axis=0) < 1.01
    has_digits = medians(data, "spread", "method", format="float32")["schur"] > 0
    assert reached[["qr", "qr_normal"]].all(axis=None)
    assert reached["schur"].tolist() == has_digits.tolist() == [False] * 2 + [True] * 4


def test_orthogonality(data):
    loss = medians(data, "target", "method", "loss", format="float64")
    power = per_decade(np.log10(loss.loc[1e2:1e6]))
    assert power[["cgs", "mgs"]].tolist() == pytest.approx([2, 1], abs=0.2)
    assert loss[["cgs2", "householder", "givens"]].max(axis=None) < 30 * 2.0**-53


def test_rank(data):
    gap = medians(data, "k", "method", "size", matrix="a gap after 12 singular values")
    assert (gap > 1e-6).sum().tolist() == [12, 12]
    kahan = medians(data, "k", "method", "size", matrix="Kahan, n = 100, c = 0.2").min()
    assert kahan["svd"] == pytest.approx(4e-9, rel=0.1)
    assert kahan["pivoted"] > 0.1


def test_refinement(data):
    plain, bjorck, gmres = (
        medians(data, "residual", "cond", scheme=scheme) for scheme in ("plain", "bjorck", "gmres")
    )
    assert plain.loc[1e-8, :100].min() > 6.5
    assert plain.loc[1].max() < 3
    edge = 1 / lab.Arithmetic("float16").u
    assert bjorck.loc[:, : edge / 10].min(axis=None) > 6.5
    assert bjorck.loc[:, :edge].median().min() > 6
    assert bjorck.loc[:, 10 * edge :].max(axis=None) < 1
    assert gmres.loc[:, : 100 * edge].min(axis=None) > 6.5


def test_regularise(data):
    error = medians(data, "tau", "method", "error")
    assert (error.iloc[[0, -1]] > 10 * error.min()).all(axis=None)
    # Truncation has one answer for each rank, and ridge one for each τ.
    assert error.nunique().to_dict() == {"truncated": 8, "ridge": len(error)}


def test_streaming(data):
    kept = medians(data, "target", "method", format="float64")
    squared, plain = -per_decade(kept.loc[1e2:1e6]), -per_decade(kept.loc[1e4:1e12])
    assert squared[["accumulate AᵀA", "normal"]].to_numpy() == pytest.approx(2, abs=0.15)
    assert plain[["update R", "householder"]].to_numpy() == pytest.approx(1, abs=0.15)


def test_five_ways(data):
    lost = 16 - medians(data, ["case", "source"], "method")
    assert lost["centred"].max() < 1
    stable = lost[["householder", "svd"]].max(axis=1)
    assert (lost["inverse"] / stable).min() > 1.6
    assert (lost["normal"] / stable).drop(("x = 1e6 + i", "lab float64")).min() > 1.6


def test_housing_data(data, computed):
    columns = data.set_index("column")
    assert columns["largest"][["MedInc", "MedHouseVal"]].tolist() == pytest.approx(
        [15, 5], abs=1e-3
    )
    assert computed[["capped districts", "districts at income 15"]].min() > 50
    extreme = columns.index[columns["largest"] / columns["99th percentile"] > 10]
    assert list(extreme) == ["AveRooms", "AveBedrms", "AveOccup"]
    pairs = "AveRooms with AveBedrms", "Latitude with Longitude"
    assert min(abs(computed[f"correlation of {pair}"]) for pair in pairs) > 0.8


def test_losses(data):
    best = medians(data, "fifth", "loss", "minimum")
    assert best["squared"].to_numpy() == pytest.approx((10 + best.index.to_numpy()) / 5)
    assert (best.loc[4:, ["absolute", "Huber"]] == 3).all(axis=None)


def test_robust(data):
    fits = data.set_index("fit")
    ratios = fits / fits.loc["least squares"]
    huber, ransac = (ratios.filter(like=word, axis=0) for word in ("Huber", "RANSAC"))
    assert huber["test MAE"].tolist() == pytest.approx([1, 1], abs=0.01)
    assert huber["AveOccup weight"].tolist() == pytest.approx([20, 20], abs=5)
    assert min(ransac["test MAE"].median(), ratios.loc["top 1% trimmed", "test MAE"]) > 1.1


def test_features(data):
    assert medians(data, "count", "kind", "rms").loc[8:].max(axis=None) < 0.1  # the noise
    cond = medians(data, "count", "kind", "cond")
    assert cond["polynomial"].is_monotonic_increasing
    assert cond.loc[12, "polynomial"] > 1e7
    assert cond["spline"].max() < 100


def test_weights(data):
    folds = medians(data, "fold", "weight", "value").drop("all")
    rooms, bedrooms = folds["AveRooms"], folds["AveBedrms"]
    assert rooms.corr(bedrooms) < -0.9
    assert (rooms + bedrooms).std() < min(rooms.std(), bedrooms.std()) / 3


def test_predictions(data, computed):
    parts = data.set_index("districts")
    assert parts.loc["capped", "mean residual"] > 1
    assert computed["negative predictions"] > 0
    assert (np.diff(parts.filter(like="quarter", axis=0)["band width"]) > 0).tolist() == [True] * 3


def test_housing_numbers(data):
    seeded = data["computed"].str.contains(" to ")
    assert seeded.sum() == 4
    assert data["agrees"][~seeded].all()


def test_housing_precision(data):
    raw = data[data["features"] == "raw"]
    overflowed = (raw["status"] == "overflow")[raw["format"] == "float16"]
    assert overflowed.equals(raw["method"][overflowed.index] != "svd")
    assert medians(raw, "sums", "method", format="float32")["normal"].max() < 3
    for format in "bfloat16", "float16":
        kept = medians(data, "sums", "method", format=format, features="standardised")
        assert kept.loc["sequential"].max() < 0.5
        assert kept.drop("sequential").min(axis=None) > as_arithmetic(format).format.digits - 1.1


def test_descent(data):
    points = data.set_index("point")
    off = abs(points / points.loc["least squares"] - 1)
    assert 0.01 < off.loc["best of the 7 × 7 grid", "loss"] < 0.1
    assert off.loc["descent, step 40"].max() < 1e-3
    assert off.loc["descent, step 8", "slope"] < 1e-3 < off.loc["descent, step 8", "intercept"]


def test_step_size(data):
    x = medians(data, "step", "rate", "x")
    assert x.to_numpy() == pytest.approx(10 * (1 - 2 * x.columns.to_numpy()) ** np.c_[x.index])
    assert x.loc[10, 0.05] > 3
    assert x.loc[1, 0.9] < 0 < x.loc[10, 0.9] < 10 < x.loc[10, 1.1]
    start, *_, end = on_wave()
    between = np.linspace(start, end)
    assert np.any(np.diff(between * np.cos(WAVE * between)) > 0)  # It crossed a hill.


def test_scaling(data):
    (raw, raw_steps), (scaled, scaled_steps) = data[["condition of XᵀX", "steps"]].to_numpy()
    assert scaled < 1.5 < 30 < raw
    assert 0.5 < (raw_steps / scaled_steps) / (raw / scaled) < 2


def test_schedules(data):
    distance = medians(data, "step", "schedule", "distance")
    assert distance["constant 0.1"].loc[50:].min() > 0.1
    assert distance["0.1 exp(−0.1 t)"].loc[100:].to_numpy() == pytest.approx(0.8, abs=0.01)
    assert per_decade(np.log10(distance.loc[10:]))["Robbins-Monro 0.4 / t"] < -0.4


def test_sgd(data):
    full = data[data["method"] == "full"].set_index("passes")["loss"]
    early = data[(data["method"] != "full") & (data["passes"] < 1)]
    assert early.groupby("seed")["loss"].min().max() < full[1] < full[0] / 5


@pytest.mark.parametrize("format", ["bfloat16", "float16"])
def test_descent_precision(data, format):
    full, batches = (
        medians(data, "passes", "variant", "excess", format=format, kind=kind)
        for kind in ("full", "mini-batch")
    )
    assert full.loc[5, "nearest"] > 2 * full.loc[5, "float32 sums"]
    assert full.loc[300, "float32 sums"] == full.loc[200, "float32 sums"]
    for last in full.iloc[-1], batches.iloc[-1]:
        cures = last[["stochastic rounding", "float32 sums and master weights"]]
        assert cures.max() < last[["nearest", "float32 sums"]].min() / 2


def test_textbook(data):
    assert data["computed"].between(data["low"], data["high"]).tolist() == [True] * 30


def test_nist(data):
    filip = medians(data, "method", "dataset", format="float64")["Filip"]
    assert filip[["mgs", "householder", "givens", "pivoted", "svd"]].min() > 7
    assert filip[["cgs", "NumPy lstsq"]].max() < 0.5
    pontius = medians(data, "method", "dataset", format="float64")["Pontius"]
    assert pontius["NumPy lstsq"] < pontius["svd"] - 3  # LAPACK does not scale the columns.


def test_pivoting(data):
    medians = data.groupby(["case", "method", "k"])[["digits", "backward_error"]].median()
    tiny, grown = (medians.loc[case]["digits"] for case in ("a tiny pivot", "Wilkinson's matrix"))
    assert np.polyfit(range(1, 8), tiny["lu_nopivot"].loc[1:7], 1)[0] == pytest.approx(-1, abs=0.15)
    assert min(tiny["lu"].min(), grown["lu_complete"].min()) > 6.2
    falling = grown["lu"].loc[5:23]
    assert np.polyfit(falling.index, falling, 1)[0] == pytest.approx(-np.log10(2), abs=0.05)
    hilbert = medians.loc["Hilbert's matrix", "lu"]
    assert hilbert["backward_error"].max() < 2**-23
    assert hilbert["digits"].iloc[-1] < 0.5
