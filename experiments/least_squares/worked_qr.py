"""What does QR do, step by step, to the points (1, 1), (2, 2) and (3, 2)?

Prediction: its first step centres x, and back substitution gives intercept 2/3 and slope 1/2.
The chapter's four closing questions are answered by computing them.
"""

import numpy as np
import pandas as pd

import lab
from lab.data import prescribed
from lab.experiments import Rows, experiment, formats_option, measure
from lab.experiments._findings import DIGITS, valued
from lab.reference.digits import digits
from lab.report import Result, Table, legend, panels
from lab.report.plots import BLUE, GREEN, GREY, RED
from lab.report.tables import pivot
from lab.solvers import back_substitute, gram, modified_gram_schmidt

SECTION = "6.3"
A, Y = [[1, 1], [1, 2], [1, 3]], [1, 2, 2]


def steps(format: str) -> dict[str, lab.Array]:
    M = lab.array(A, format)
    Q, R = modified_gram_schmidt(M)
    c = np.vecmat(Y, Q)
    intercept, slope = back_substitute(R, c)
    return {
        "R₁₁ = ‖1‖ = √3": R[0, 0],
        "q₁ = 1/R₁₁, each entry": Q[0, 0],
        "R₁₂ = q₁·x = 2√3": R[0, 1],
        "R₁₂ q₁ = 2, the mean of x": R[0, 1] * Q[0, 0],
        "R₂₂ = ‖x − R₁₂ q₁‖ = √2": R[1, 1],
        "q₁·y = 5/√3": c[0],
        "q₂·y = 1/√2": c[1],
        "slope = 1/2": slope,
        "intercept = 2/3": intercept,
    }


def trial(rng: np.random.Generator, format: str) -> Rows:
    exact = steps("float128")
    return [
        {"step": name, "value": float(value), "digits": digits(value, exact[name])}
        for name, value in steps(format).items()
    ]


def closing_questions() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    G = gram(lab.array(prescribed(30, 4, 1e3, rng)[0], "float128"))
    kept = [float(lab.lstsq(*prescribed(30, 4, 1e6, rng), "normal").digits) for _ in range(21)]
    answers = {
        "κ(AᵀA) when κ(A) = 1000": lab.lstsq(G, np.ones(4)).cond,
        "digits left in float64 when κ(AᵀA) = 1e12, median of 21": np.median(kept),
        "R₁₁ for three rows (1, x)": float(steps("float64")["R₁₁ = ‖1‖ = √3"]),
        "rank of the columns 1, x, 2x": lab.lstsq([[1, x, 2 * x] for x in range(5)], range(5)).rank,
    }
    return pd.DataFrame(
        {"question": list(answers), "computed": np.array(list(answers.values()), float)}
    )


@experiment
@formats_option("dec4", "float16", "float64")
def run(formats: tuple[str, ...]) -> Result:
    data = measure(trial, format=formats)
    *_, slope, intercept = map(float, steps("float64").values())
    R = np.asarray(modified_gram_schmidt(lab.array(A))[1])
    figure, (plane, ax) = panels(2, height=4.4)
    arrows = [
        ("column 1", tuple(R[:, 0]), BLUE),
        ("column x", tuple(R[:, 1]), RED),
        ("x, centred", (0, R[1, 1]), GREEN),
    ]
    for label, (across, up), shade in arrows:
        plane.annotate(
            "", (across, up), (0, 0), arrowprops={"color": shade, "width": 1.5, "headwidth": 8}
        )
        plane.plot([], [], color=shade, label=label)
    plane.plot([0, R[0, 1], R[0, 1]], [R[1, 1], R[1, 1], 0], ":", color=GREY)
    plane.set(
        xlim=(-0.3, 3.8), ylim=(-0.3, 2.4), aspect="equal", xlabel="along q₁", ylabel="along q₂"
    )
    plane.set_title("R holds the columns' coordinates")
    ax.plot([0.5, 3.5], intercept + slope * np.array([0.5, 3.5]), color=GREY)
    ax.plot(np.array(A)[:, 1], Y, "o", color="black")
    ax.set(xlabel="x", ylabel="y", title=f"y = {intercept:.4f} + {slope:.4f} x")
    legend(figure)
    cells = pivot(
        data,
        "step",
        "format",
        lambda row: f"{row['value'].item():.7g} ({row['digits'].item():.1f})",
    )
    tables = [
        Table("Each step, with its correct digits in brackets.", cells),
        Table("The questions of section 6.9.", closing_questions()),
    ]
    kept = data[data["step"] == "slope = 1/2"].set_index("format")["digits"]
    finding = f"""Removing from x its part along the column of ones subtracts the mean of x: the
        first step of QR is centring. What remains is a triangle, solved from the bottom up. The
        slope's correct digits are {valued(kept)}."""
    problem = f"""The matrix A has a column of ones and the column x = (1, 2, 3), and y = (1, 2, 2).
        Gram-Schmidt writes A = QR, where the columns q₁ and q₂ of Q are perpendicular and of length
        1, and R is upper triangular. The intercept and the slope then solve Rθ = Qᵀy. {DIGITS}"""
    return Result(data, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()
