"""Check that two programs give the same bits, and then time them side by side."""

import time
from collections.abc import Callable
from typing import NamedTuple, TypedDict

import numpy as np

ROUNDS, SECONDS = 7, 0.03
Program = Callable[[], object]


def as_floats(result: object) -> np.ndarray:
    if isinstance(result, tuple | list):
        return np.concatenate([as_floats(part).ravel() for part in result])
    return np.asarray(result.to_numpy() if hasattr(result, "to_numpy") else result).astype(float)


def same_bits(ours: object, theirs: object) -> bool:
    x, y = as_floats(ours), as_floats(theirs)
    return np.array_equal(x, y, equal_nan=True) and np.array_equal(
        np.signbit(x[x == 0]), np.signbit(y[y == 0])
    )


class Race(NamedTuple):
    work: str
    format: str
    target: float | None
    ours: Program
    peers: dict[str, Program]  # Words after a comma name a variant of one peer.
    agree: Callable[..., bool] = same_bits


Row = TypedDict(
    "Row",
    {"work": str, "format": str, "lab": float, "peer": str, "its time": float, "ratio": float,
     "target": float | None},
)  # fmt: skip


def once(program: Program, calls: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        program()
    return (time.perf_counter() - start) / calls


def fastest(*programs: Program) -> list[float]:
    """Each program's best time. They take turns, so that a busy moment hurts them alike."""
    best = [once(program) for program in programs]
    for round in range(ROUNDS):
        for i, program in enumerate(programs):
            if best[i] < 1 and (round < 2 or best[i] < 0.2):
                best[i] = min(best[i], once(program, max(int(SECONDS / best[i]), 1)))
    return best


def run(race: Race) -> Row:
    """A peer whose answer differs is out of the race."""
    with np.errstate(all="ignore"):
        answer = race.ours()
        peers = {name: peer for name, peer in race.peers.items() if race.agree(answer, peer())}
        if not peers:
            raise SystemExit(f"{race.work} in {race.format}: no peer gives the lab's answer")
        ours, *theirs = fastest(race.ours, *peers.values())
    best, name = min(zip(theirs, peers, strict=True))
    row = {"work": race.work, "format": race.format, "lab": ours, "peer": name.partition(",")[0]}
    return row | {"its time": best, "ratio": best / ours, "target": race.target}
