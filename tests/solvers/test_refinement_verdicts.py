"""Over 2,100 problems, refinement says `ok` when it is accurate, and only then."""

import numpy as np
import pytest

import lab
from lab.data import prescribed

# A bit for each problem: whether the release dd3ba51 got within 1.5 digits of float32's own.
REACHABLE = {
    "plain": (
        "288300021c10006043840c1c04280102840c0828280100430c18083020020008182a60f082a008101c282102"
        "020812084060404606183020100243040e011000020100000000000000000000000000000000000000000000"
    ),
    "bjorck": (
        "277b29adde9914bd34e8560d8ada0d33be4eebf146d5078fcad6cc0dbcec2e1f48f88ca56f0347ca9362839a"
        "9dcd709f606d93b8385d8d60fde4c6cc92220080180240000004410000000000000000000008001000000400"
    ),
    "gmres": (
        "fffeffffffffffffbffffffffffffeffffffdffffffffbfffffffffefffffffbfff7ffffffffff5fefffffff"
        "ddfcffffffffffffffffffdfbffffffffde7f1bd7fdadcedf49edebb7f9ff3fb2b6febffffff77ffffffeff0"
    ),
}


def problems(rng):
    """Batches: 490 problems with κ from 1 to 1/u and residuals from 0 to 1, then 210 lines."""
    for m, n in (20, 4), (6, 2):
        made = [
            prescribed(m, n, round(2 ** rng.uniform(0, 24), 2), rng, residual)
            for residual in (0, 1e-8, 1e-6, 1e-4, 1e-2, 0.1, 1) * 35
        ]
        yield tuple(map(np.array, zip(*made, strict=True)))
    for m in 4, 5, 6:
        x = rng.integers(500, 30_000, (70, 1)) + np.arange(m)
        yield np.stack([np.ones_like(x), x], axis=-1), rng.integers(0, 10, x.shape)


def verdicts(batches, **settings):
    """Whether each fit is `ok`, and whether it is accurate."""
    fits = [lab.refine(A, b, **settings) for A, b in batches]
    return (
        np.concatenate([fit.status == "ok" for fit in fits]),
        np.concatenate([fit.digits >= fit.arithmetic.format.digits - 1.5 for fit in fits]),
    )


@pytest.mark.parametrize(("seed", "scheme"), list(enumerate(REACHABLE)))
def test_ok_means_accurate_and_what_can_be_reached_is_ok(seed, scheme):
    ok, accurate = verdicts(problems(np.random.default_rng(seed)), scheme=scheme)
    reachable = np.unpackbits(np.frombuffer(bytes.fromhex(REACHABLE[scheme]), np.uint8), count=700)
    assert accurate[ok].all()
    assert ok[reachable == 1].mean() >= 0.98


@pytest.mark.parametrize("scheme", REACHABLE)
@pytest.mark.parametrize(
    ("factor", "work"),
    [("float16", "float16"), ("bfloat16", "float32"), ("float32", "float64"), ("dec6", "dec8")],
)
def test_ok_means_accurate_in_the_users_units_in_any_formats(factor, work, scheme):
    rng, u = np.random.default_rng(0), lab.Arithmetic(work).u
    made = [prescribed(8, 3, u ** -rng.random(), rng, residual) for residual in (0, 1e-3, 1) * 5]
    A, b = map(np.array, zip(*made, strict=True))
    A *= u ** rng.uniform(-0.4, 0.4, (len(A), 1, 3))
    ok, accurate = verdicts([(A, b)], factor=factor, work=work, scheme=scheme)
    assert ok.any()
    assert accurate[ok].all()
