"""Run the benchmarks, print them, and draw the ratios."""

import os
import platform
import re
import tempfile
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import click
import numpy as np
import pandas as pd
from tabulate import tabulate

import lab
from benchmarks import explaining, features, measuring, race, races
from lab.fitting.problem import METHOD_NAMES
from lab.report import panels
from lab.report.plots import BLUE, GUIDE, RED

PAGE = Path("docs/performance.md")
NAMED = "pychop", "mpmath", "lab arrays", "the plain product", "Householder"  # in the plot
LIBRARIES = "numpy", "numba", "ml_dtypes", "apytypes", "numpy-quaddtype", "pychop", "mpmath"
# The page shows the cases that match one of these. ml_dtypes' bfloat16 is the hardest peer.
SHOWN = (
    r"(round 10⁶|add 10⁶|sum 10⁶|matrix product 200 × 200|lab.lstsq, .*|lab.solve .*) in bfloat16",
    r"(MGS 100 × 15|loop on single numbers|epoch of .*) in bfloat16 against ml_dtypes",
    r"(add 10⁶|matrix product 200 × 200) in float16",
    r"(add 10⁶, stochastic|emulate, a triple loop on lists|.*, compiled) in bfloat16",
    r"round 10⁶ in (float8_e4m3fnuz|binary8p4se)",
    r"(add|matrix product) .* in float128",
    r"add .* in dec8",
    r"product 200 × 200, .*",
    r"quantise .* in mxfp8_e4m3|tensor core .*a100",
    r"default method.*500 × 200 in (bfloat16|float64)",
    r"reference 100 × 15 ",
    r"explain, |`lab.explain`, (Householder|10⁸)",
    r"`lab.grade`",
    r"`(digits` of a batch|digits`, against|cond`|lab fit` on (ten|200|600)|make`)",
)


def is_shown(name: str) -> bool:
    return any(re.match(pattern, name) for pattern in SHOWN)


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    versions = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    processor = model[1] if model else platform.machine()
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}; {versions}."


def readable(row: race.Row) -> dict[str, str]:
    target = (
        ""
        if row["target"] is None
        else f"{row['target']:.3g}×" + " (missed)" * (row["ratio"] < row["target"])
    )
    times = {key: features.seconds(row[key]) for key in ("lab", "its time")}
    return row | times | {"ratio": f"{row['ratio']:.3g}×", "target": target}


def draw(rows: list[race.Row], path: Path) -> None:
    data = pd.DataFrame(rows)
    work = data["work"].str.replace(r" [\d× ]+, drawn", ", drawn shape", regex=True)
    work += (", " + data["format"]).where(~data["format"].isin(["float16", "bfloat16"]), "")
    places, labels = pd.factorize(
        work + (" against " + data["peer"]).where(data["peer"].isin(NAMED), "")
    )
    figure, (ax,) = panels(1, height=0.24 * len(labels) + 1)
    ax.plot(data["target"].astype(float), places, "|", color="black", markersize=11, label="target")
    other = ~data["format"].isin(["float16", "bfloat16"])
    for name, chosen, shade in (
        ("float16", data["format"] == "float16", BLUE),
        ("bfloat16", data["format"] == "bfloat16", RED),
        ("other", other, "black"),
    ):
        ax.plot(data["ratio"][chosen], places[chosen], "o", color=shade, markersize=5, label=name)
    ax.axvline(1, **GUIDE)
    ax.set(
        xscale="log",
        xlabel="speed, as a multiple of the peer's",
        ylim=(len(labels), -1),
    )
    ax.set_yticks(range(len(labels)), labels)
    figure.legend(loc="outside upper right", ncols=4, frameon=False)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=110)


@click.command()
@click.argument("only", default="")
@click.option("--publish", is_flag=True, help=f"Rewrite the figures in {PAGE}.")
def main(only: str, publish: bool) -> None:
    """Run the cases whose names match the regular expression ONLY."""
    rng, rows, timings = np.random.default_rng(), [], []
    click.echo(machine())
    with lab.threads(1), tempfile.TemporaryDirectory() as folder:
        for each in races.all_races(rng):
            if re.search(only, each.work):
                rows.append(race.run(each))
                click.echo(
                    "{:36} {:9} {:>9}  {:10} {:>9} {:>7}  {}".format(*readable(rows[-1]).values())
                )
        for method in METHOD_NAMES:
            if re.search(only, f"lstsq {method}"):
                click.echo("; ".join(map(": ".join, features.solve(method, rng).items())))
        cases = (each.measurements(Path(folder), rng) for each in (measuring, explaining, features))
        for name, measure in chain(*cases):
            if re.search(only, name):
                timings.append({"feature": name, "measured": measure()})
                click.echo("{}: {}".format(*timings[-1].values()))
    if publish:
        rows = [row for row in rows if is_shown("{work} in {format} against {peer}".format(**row))]
        timings = [row for row in timings if is_shown(row["feature"])]
    if rows:
        draw(rows, (PAGE.parent if publish else Path("build")) / "performance.png")
    if publish:
        tables = (
            tabulate(table, "keys", "github", disable_numparse=True)
            for table in (list(map(readable, rows)), timings)
        )
        text, heading, _ = PAGE.read_text(encoding="utf-8").partition("## Measurements\n")
        figures = "\n\n".join([machine(), "![The ratios](performance.png)", *tables])
        PAGE.write_text(
            f"{text}{heading}\n{re.sub(' {2,}', ' ', re.sub('-{4,}', '---', figures))}\n",
            encoding="utf-8",
        )


if __name__ == "__main__":
    main()
