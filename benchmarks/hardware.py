"""Races for block scaling and tensor cores."""

from collections.abc import Callable, Iterator
from functools import partial

import gfloat
import ml_dtypes
import numpy as np
from gfloat import formats
from pychop.mx_formats import mx_quantize

import lab
from benchmarks.race import Race
from lab.arithmetic.hardware.microscaling import ELEMENTS
from lab.arithmetic.hardware.tensor_cores import DEVICES
from lab.arithmetic.kinds import Floats


def in_blocks(x: Floats, info: gfloat.FormatInfo, round: Callable[[Floats], Floats]) -> Floats:
    """MX scaling in NumPy, for the peers that can round a whole array only to the small format."""
    blocks = x.reshape(-1, 32)
    scale = np.ldexp(1.0, np.frexp(abs(blocks).max(1, keepdims=True))[1] - 1 - info.emax)
    return (round(np.clip(blocks / scale, -info.max, info.max)) * scale).ravel()


def block_scaling(rng: np.random.Generator) -> Iterator[Race]:
    x = rng.normal(size=32 * int(rng.integers(2500, 3750)))
    for name, element in ELEMENTS.items():
        info = getattr(formats, f"format_info_{name}").etype
        cast = partial(np.asarray, dtype=getattr(ml_dtypes, element.name))
        peers = {
            "ml_dtypes": partial(in_blocks, x, info, cast),
            "gfloat": partial(in_blocks, x, info, partial(gfloat.round_ndarray, info)),
            "pychop": partial(mx_quantize, x, name),
        }
        yield Race("quantise 10⁵", name, 5, partial(lab.quantise, x, name), peers)


def tensor_cores(rng: np.random.Generator) -> Iterator[Race]:
    A, B = lab.array(rng.normal(size=(2, *[int(rng.integers(180, 220))] * 2)), "float16")
    peers = {"the plain product": partial(np.matmul, A, B)}
    for device in DEVICES:
        ours = partial(lab.tensor_core, A, B, device=device)
        yield Race(f"tensor core 200 × 200, {device}", "float16", 1 / 10, ours, peers, alike)


def alike(ours: lab.Array, theirs: lab.Array) -> bool:
    """Sums in float16 leave about two digits."""
    return lab.digits(theirs, ours) > 2


def races(rng: np.random.Generator) -> Iterator[Race]:
    yield from block_scaling(rng)
    yield from tensor_cores(rng)
