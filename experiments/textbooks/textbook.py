"""Do the classic examples of the textbooks come out as they should?

Each row is a claim with a range, and the lab's own result beside it. The ranges come from
independent recomputations with every operation rounded, and are not published values.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

import lab
from lab.data import kahan, lauchli, vandermonde, with_singular_values
from lab.data.portable import Floats, function, product
from lab.experiments import experiment
from lab.experiments._findings import ROUNDOFF
from lab.fitting.problem import Problem
from lab.reference.factors import factorisation_error, orthogonality_loss
from lab.report import Result, Table, colour, legend, panels
from lab.report.plots import GUIDE
from lab.solvers import (
    cholesky,
    classical_gram_schmidt,
    gram,
    householder_qr,
    jacobi_svd,
    modified_gram_schmidt,
    pivoted_qr,
)

LAUCHLI = {"float64": 1e-8, "float32": 2**-13, "float16": 2**-6, "bfloat16": 2**-5}
U = 2.0**-53


class Claim(NamedTuple):
    example: str
    quantity: str
    low: float
    high: float
    computed: float


def lauchli_claims() -> Iterator[Claim]:
    for format, e in LAUCHLI.items():
        A, name = lab.array(lauchli(3, e), format), f"Läuchli, {format}"
        classical, modified = (
            lab.array(qr(A)[0], "float64") for qr in (classical_gram_schmidt, modified_gram_schmidt)
        )
        yield Claim(name, "CGS q₂·q₃", 0.49, 0.51, float(classical[:, 1] @ classical[:, 2]))
        yield Claim(name, "MGS q₁·q₂ / ε", -0.715, -0.7, float(modified[:, 0] @ modified[:, 1]) / e)
        yield Claim(
            name, "Householder ‖QᵀQ − I‖ / u", 0, 5, orthogonality_loss(householder_qr(A)[0]) / A.u
        )
        yield Claim(name, "Cholesky's second pivot", 0, 0, float(cholesky(gram(A))[1, 1]))


def graded_diagonals() -> dict[str, Floats]:
    A = lab.array(
        with_singular_values(80, np.ldexp(1.0, -np.arange(1, 81)), np.random.default_rng(0))
    )
    factors = {"cgs": classical_gram_schmidt(A), "mgs": modified_gram_schmidt(A)}
    return {name: np.asarray(np.diag(R)) for name, (_, R) in factors.items()}


def factorisation_claims(graded: dict[str, Floats]) -> Iterator[Claim]:
    yield Claim("Graded, 80 × 80", "CGS's smallest diagonal entry", 1e-9, 1e-7, graded["cgs"].min())
    yield Claim("Graded, 80 × 80", "MGS's last ten, at most", 0, 1e-15, graded["mgs"][-10:].max())

    name, A = "Nearly parallel", [[0.70000, 0.70711], [0.70001, 0.70711]]
    yield Claim(
        name,
        "MGS ‖QᵀQ − I‖",
        1e-12,
        1e-10,
        orthogonality_loss(modified_gram_schmidt(lab.array(A))[0]),
    )
    yield Claim(
        name,
        "Householder ‖QᵀQ − I‖ / u",
        0,
        10,
        orthogonality_loss(householder_qr(lab.array(A))[0]) / U,
    )
    yield Claim(
        name,
        "MGS |q₁·q₂| in dec5",
        0.7,
        0.71,
        orthogonality_loss(modified_gram_schmidt(lab.array(A, "dec5"))[0]),
    )

    rng = np.random.default_rng(0)
    B = lab.array(
        product(with_singular_values(50, np.ones(50), rng), np.triu(rng.standard_normal((50, 50))))
    )
    yield Claim(
        "Backward stability",
        "‖A − QR‖ / (u ‖A‖)",
        0,
        20,
        factorisation_error(B, *householder_qr(B)) / U,
    )

    K = lab.array(kahan(100, 0.2))
    yield Claim(
        "Kahan", "pivoted QR's last diagonal entry", 0.1325, 0.1335, float(pivoted_qr(K)[1][-1, -1])
    )
    yield Claim("Kahan", "smallest singular value", 3.675e-9, 3.685e-9, float(jacobi_svd(K).s[-1]))


def vandermonde_claims() -> Iterator[Claim]:
    name, t = "Vandermonde, degree 14", np.arange(100) / 99
    problem = Problem(
        vandermonde(t, 14), function("exp", function("sin", 4 * t)) / 2006.787453080206
    )
    yield Claim(name, "κ", 2.2717e10, 2.2719e10, float(problem.solve("mgs").cond))
    ranges = {
        "householder": (0, 1e-6),
        "svd": (0, 1e-6),
        "mgs": (0, 1e-6),
        "mgs_qtb": (1e-3, 1),
        "normal": (0.1, np.inf),
    }
    for method, (low, high) in ranges.items():
        fit = problem.solve(method)
        error = abs(float(fit.x[14]) - 1) if fit.status == "ok" else np.inf
        yield Claim(name, f"|x₁₅ − 1| by {method}", low, high, error)


@experiment
def run() -> Result:
    graded = graded_diagonals()
    data = pd.DataFrame([*lauchli_claims(), *factorisation_claims(graded), *vandermonde_claims()])
    data["agrees"] = data["computed"].between(data["low"], data["high"])

    figure, (ax,) = panels(1, height=4.6)
    j = np.arange(1, 81)
    for (name, diagonal), size in zip(graded.items(), (9, 4.5), strict=True):
        ax.plot(j, diagonal, "o", color=colour(name), markersize=size, label=name)
    ax.plot(j, np.ldexp(1.0, -j), linestyle="--", label="singular values", **GUIDE)
    ax.axhline(U**0.5, linestyle="-.", label="√u", **GUIDE)
    ax.axhline(U, linestyle=":", label="u", **GUIDE)
    ax.set(
        yscale="log",
        ylim=(1e-20, 1),
        xlabel="j",
        ylabel="j-th diagonal entry of R",
        title="Gram-Schmidt on a graded matrix",
    )
    legend(figure)
    expected = [
        f"{low:.5g} to {high:.5g}" if low < high else f"{low:g}"
        for low, high in zip(data["low"], data["high"], strict=True)
    ]
    shown = data.assign(
        expected=expected,
        computed=data["computed"].map("{:.5g}".format),
        agrees=data["agrees"].map({True: "yes", False: "no"}),
    )
    caption = (
        "Expected against computed, in float64 unless stated. An infinite error is a breakdown."
    )
    problem = f"""Each example is a matrix chosen to make a method fail. Läuchli's is a row of ones
        over ε times the identity, so that AᵀA rounds to a singular matrix. The graded one has
        singular values 1/2, 1/4, 1/8 and so on. Kahan's hides a tiny singular value from pivoting,
        and Vandermonde's holds the powers for a polynomial fit. CGS and MGS are classical and
        modified Gram-Schmidt, and qᵢ are the columns of their Q. {ROUNDOFF} The ranges come from
        independent recomputations, and are not published values."""
    finding = f"""{data["agrees"].sum()} of {len(data)} results fall in their ranges. In the plot,
        the classical process cannot follow the singular values below √u, and the modified one
        follows them down to u."""
    return Result(
        data,
        finding,
        [Table(caption, shown[["example", "quantity", "expected", "computed", "agrees"]])],
        figure,
        problem=problem,
    )


if __name__ == "__main__":
    run()
