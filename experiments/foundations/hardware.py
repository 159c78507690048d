"""How many digits do a GPU's ways of adding keep, in a long inner product and in a fit?

Prediction: errors of both signs grow like √n u, but errors of one sign grow like n u. So a tensor
core, which cuts bits off, falls behind a float32 accumulator, and so does stochastic rounding with
few random bits behind the full kind. A fit by the normal equations that float64 forgives has no
digits left on a tensor core, and from MX data it fails at a smaller κ still.
"""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import lab
from lab.arithmetic import as_arithmetic
from lab.arithmetic.kinds import Floats, Numbers
from lab.data import prescribed
from lab.data.portable import log_spaced
from lab.experiments import Row, Rows, experiment, measure, number_option, seeds_option
from lab.experiments._findings import DIGITS, KAPPA, ROUNDOFF, by_default, listed, valued
from lab.report import Result, curves, digits_table, panels
from lab.report.plots import THEORY, digits_axis, groups, label_ends
from lab.solvers.direct.normal_equations import solve_positive_definite

SECTION = "4"
DEVICES = "v100", "a100", "h100"
IN_FLOAT16 = {
    "float16 alone": "float16",
    "blocks of 128": "float16:order=blocked(128)",
    "stochastic": "float16:rounding=stochastic",
    "3 random bits": "float16:rounding=stochastic:random_bits=3",
}
ROWS, COLUMNS = 1024, 4
CONDITIONS = log_spaced(1, 1e5, 11)


def measured(x: lab.Array, true: Numbers) -> Row:
    error = float(f"{lab.error(x, true):.4g}")
    return {"relative error": error, "digits": round(lab.digits(x, true), 3)}


def inner_products(counts: list[int], rng: np.random.Generator, seed: int) -> Rows:
    """Each n takes the start of the same two vectors. In float32, their products are exact."""
    vectors, rows = lab.array(rng.random((2, counts[-1])), "float16"), []
    for n in counts:
        pair = vectors[:, :n]
        true = np.vecdot(*lab.array(pair, "float64:accumulate=exact"))
        sums = {
            "float16": {name: np.vecdot(*lab.array(pair, how)) for name, how in IN_FLOAT16.items()},
            "float32": {"accumulator": np.vecdot(*lab.array(pair, "float32"))}
            | {device: lab.tensor_core(pair[0], pair[1], device=device) for device in DEVICES},
        }
        rows += [
            {"sums": format, "method": name, "n": n, **measured(total, true)}
            for format, totals in sums.items()
            for name, total in totals.items()
        ]
    return rows


def gram_matrices(X: Floats) -> dict[str, lab.Array]:
    """X Xᵀ in each way. With A's columns and b as the rows of X, it holds AᵀA and Aᵀb."""
    half = lab.array(X, "float16")

    def gram(Y: lab.Array) -> lab.Array:
        return Y @ Y.T

    return {
        "float64": gram(lab.array(X, "float64")),
        "float32": gram(lab.array(X, "float32")),
        "a100": lab.tensor_core(half, half.T, device="a100"),
        "mxfp8_e4m3": gram(lab.quantise(X, "mxfp8_e4m3")),
        "mxfp4_e2m1": gram(lab.quantise(X, "mxfp4_e2m1")),
    }


def fits(rng: np.random.Generator, cond: float, seed: int) -> Rows:
    A, b = prescribed(ROWS, COLUMNS, cond, rng)
    true, rows = lab.reference.lstsq(A, b), []
    for name, G in gram_matrices(np.vstack([A.T, b])).items():
        x = solve_positive_definite(G[:-1, :-1], G[:-1, -1]).x
        status = "ok" if np.isfinite(x).all() else "breakdown"
        rows.append({"method": name, **measured(x, true), "status": status})
    return rows


def draw_errors(ax: Axes, rows: pd.DataFrame, format: str) -> None:
    u, n = as_arithmetic(format).u, np.array([rows["n"].min(), rows["n"].max()])
    curves(ax, rows, "n", "relative error")
    ax.plot(n, n * u, label="n u", **THEORY)
    ax.plot(n, np.sqrt(n) * u, label="√n u", linestyle=":", **THEORY)
    ax.set(title=f"Inner products, added in {format}", xscale="log", yscale="log")
    ax.set(xlabel="terms n", ylim=(u / 10, None))
    label_ends(ax)


def draw(sums: pd.DataFrame, fitted: pd.DataFrame) -> Figure:
    figure, (*top, low) = panels(3, height=3.6)
    low.set_subplotspec(top[0].get_gridspec()[1, :])  # type: ignore[index]
    for ax, (format, rows) in zip(top, groups(sums, "sums"), strict=True):
        draw_errors(ax, rows, format)
    curves(low, fitted, "cond")
    low.set(title="Fits by the normal equations", xscale="log", xlabel="κ")
    digits_axis(low, "float64", below=0.08)
    low.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


def findings(sums: pd.DataFrame, fitted: pd.DataFrame) -> str:
    n, kept, limits = sums["n"].max(), {}, []
    for format, rows in groups(sums[sums["n"] == n], "sums"):
        kept[format] = valued(rows.groupby("method", sort=False)["digits"].median())
    for name, rows in groups(fitted, "method"):
        digits = rows.groupby("cond")["digits"].median()
        lost = digits.index[digits < 1]
        if len(lost):
            limits.append(f"{lost[0]:,.0f} for {name}")
    last = fitted[(fitted["method"] == "float64") & (fitted["cond"] == CONDITIONS[-1])]
    why = by_default("""Cutting bits off makes every error negative, so a tensor core's grows like
        n u, while the accumulator's stays under √n u. Too few random bits give the errors one sign
        too, and float16 alone ends by losing whole terms.""")
    return f"""After {n:,} terms added in float16, the digits left are {kept["float16"]}. In float32
        they are {kept["float32"]}. {why} The fit is down to less than one digit at a κ of
        {listed(limits)}, while float64 still keeps {last["digits"].median():.1f} digits at
        {CONDITIONS[-1]:,.0f}."""


@experiment
@number_option("terms", 2**16, 64, 2**17, "The longest sum, rounded down to a power of two.")
@seeds_option(9)
def run(terms: int, seeds: int) -> Result:
    counts = [2**k for k in range(4, terms.bit_length())]
    sums = measure(partial(inner_products, counts), seed=range(seeds))
    fitted = measure(fits, cond=CONDITIONS, seed=range(seeds))

    shown, decades = sums[sums["n"].isin(counts[::-2])], fitted["cond"].isin(CONDITIONS[::2])
    tables = [
        digits_table(rows, "n", "method", f"Median digits of an inner product, added in {format}.")
        for format, rows in groups(shown, "sums")
    ]
    by_condition = fitted[decades].rename(columns={"cond": "κ"})
    tables.append(digits_table(by_condition, "κ", "method", "Median digits of the fit."))

    problem = f"""The inner product of two vectors of n random float16 numbers between 0 and 1 is
        added up in float16: alone, from left to right; in blocks of 128, whose sums are then added;
        or rounding up or down at random, with plenty of random bits (stochastic) or with only 3. Or
        it is added up in float32: in an ordinary accumulator, or by models of the tensor cores of
        the V100, A100 and H100 GPUs, which add a few products at a time and cut off the bits that
        do not fit. Then a least-squares problem with {ROWS:,} rows, {COLUMNS} columns and no
        residual is solved by Cholesky on AᵀA x = Aᵀb. That is done in float64; in float32; with
        float16 data multiplied on the A100; or with the data in an MX format, where 32 numbers of 8
        or 4 bits share one scale. The last three finish in float32. {DIGITS} {ROUNDOFF} {KAPPA}
        Lines are medians of {seeds} trials, and bands hold the middle 80%."""
    data = pd.concat([sums, fitted]).astype({"n": "Int64"})
    return Result(data, findings(sums, fitted), tables, draw(sums, fitted), problem=problem)


if __name__ == "__main__":
    run()
