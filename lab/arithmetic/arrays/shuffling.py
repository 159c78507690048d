"""Stop a shuffle that would lose rows.

Shufflers swap with `x[i], x[j] = x[j], x[i]`. Rows are views, so that copies one over the other.
NumPy's own shuffler avoids it for ndarrays only, and offers other types no protocol.
"""

import random
from opcode import opmap
from types import FrameType


def refuse_shufflers(caller: FrameType) -> None:
    """Called when one row is about to be stored over another. An assignment statement may."""
    code = caller.f_code
    if (
        code.co_code[caller.f_lasti] != opmap["STORE_SUBSCR"]
        or code is random.Random.shuffle.__code__
    ):
        raise TypeError(
            "shuffling a lab array in place would repeat some rows and lose others; "
            "write A = A[rng.permutation(len(A))]"
        )
