"""How many of NIST's certified digits does each method get?

The score is the worst coefficient's, against the certified values, so it counts the storing of the
data too. Prediction: in float64 the SVD and every QR but classical Gram-Schmidt survive Filip,
where NumPy's default truncation gets nothing.
"""

from functools import partial
from pathlib import Path

import click
import numpy as np

from lab.data.readers.files import read_text
from lab.data.readers.nist import read_nist
from lab.data.readers.regression import read_regression
from lab.experiments import Rows, experiment, formats_option, measure, methods_option
from lab.experiments._findings import by_default, methods_defined, most_precise, valued
from lab.fitting.problem import Problem
from lab.reference.digits import digits
from lab.report import Result, digits_table
from lab.report.escaping import label
from lab.report.plots import digits_label, format_panels, groups, heat_map

PORTABLE = False
DATA_SOURCE = """Give --data a folder of the .dat files that NIST publishes at
    https://www.itl.nist.gov/div898/strd/lls/lls.shtml"""
METHODS = "normal", "cgs", "mgs", "householder", "givens", "pivoted", "svd", "refined"
CERTIFIED_DIGITS = 15.0


def trial(
    texts: dict[str, str],
    methods: tuple[str, ...],
    rng: np.random.Generator,
    format: str,
    dataset: str,
) -> Rows:
    model, certified = read_regression(texts[dataset]), read_nist(texts[dataset]).coefficients
    problem, rows = Problem(model.A, model.b, format), []
    fits = {method: problem.solve(method) for method in methods}
    if format == "float64":  # Given float32, NumPy would compute in float64 all the same.
        x = np.linalg.lstsq(np.asarray(problem.A), np.asarray(problem.b))[0]
        fits["NumPy lstsq"] = problem.solve(lambda *_: x)
    for method, fit in fits.items():
        worst = min(CERTIFIED_DIGITS, *map(digits, fit.x, certified))
        stored = {
            "stored_digits": fit.coefficient_digits.min(),
            "data_digits": fit.coefficient_data_digits.min(),
        }
        rows.append({"method": method, **fit.columns(), "digits": worst, **stored})
    return rows


def read_folder(folder: Path) -> dict[str, str]:
    texts = {}
    for path in sorted(folder.glob("*.[dD][aA][tT]")):
        with path.open("rb") as file:
            try:
                texts[path.stem] = read_text(file)
                read_nist(texts[path.stem])
            except ValueError as error:
                raise ValueError(f"{path.name}: {error}") from None
    if not texts:
        raise ValueError(f"{folder} holds no .dat file")
    return texts


@experiment
@click.option(
    "--data",
    metavar="FOLDER",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="NIST's .dat files.",
)
@formats_option("float32", "float64")
@methods_option(*METHODS)
def run(data: Path | None, formats: tuple[str, ...], methods: tuple[str, ...]) -> Result:
    if data is None:
        raise ValueError(
            "nist needs a folder of NIST's .dat files: make nist DATA=folder, or --data"
        )
    texts = read_folder(data)
    results = measure(partial(trial, texts, methods), format=formats, dataset=texts)
    figure, panels = format_panels(results)
    for ax, _, rows in panels:
        image = heat_map(ax, rows, "method", "dataset", CERTIFIED_DIGITS, digits_label)
        ax.invert_yaxis()
        ax.set_xticks(ax.get_xticks(), map(label, texts), rotation=35, ha="right")
    figure.colorbar(image, ax=figure.axes, label="certified digits (× failed)", pad=0.02)
    widest = most_precise(formats)
    tables = [
        digits_table(
            rows, "dataset", "method", f"Certified digits of the worst coefficient in {name}."
        )
        for name, rows in sorted(groups(results, "format"), key=lambda part: part[0] != widest)
    ]
    least = results[results["format"] == widest].groupby("method", sort=False)["digits"].min()
    finding = (
        f"In {widest}, the fewest digits on any of the {len(texts)} data sets are {valued(least)}."
    )
    finding += by_default(""" Where refinement converges, it solves the stored problem to the last
        digit, so it shows what storing the data leaves. Another method passes it only when its
        errors happen to offset the storing. NumPy's lstsq decides the rank without scaling the
        columns, and so can discard real information in polynomial fits.""")
    problem = f"""NIST's Statistical Reference Datasets are regression problems whose coefficients
        are certified to {CERTIFIED_DIGITS:g} digits. A method scores the correct digits of its
        worst coefficient, so the rounding of the data counts against it too.
        {methods_defined(methods)}"""
    return Result(results, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()
