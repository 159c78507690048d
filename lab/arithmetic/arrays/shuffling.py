"""Stop a shuffle that would lose rows.

Shufflers swap with `x[i], x[j] = x[j], x[i]`. Rows are views, so that copies one over the other.
NumPy's own shuffler avoids it for ndarrays only, and offers other types no protocol. It has no
frame either, so it is known only as a call that is not plainly an assignment.
"""

import dis
import random
from functools import lru_cache
from types import CodeType, FrameType


@lru_cache(maxsize=256)
def _callee(code: CodeType, offset: int) -> object:
    """The last name in the expression that the instruction at `offset` calls, if it is known."""
    line, end_line, column, end_column = list(code.co_positions())[offset // 2]
    names = [
        each.argval
        for each in dis.get_instructions(code)
        if each.offset < offset
        and (place := each.positions)
        and (place.lineno, place.col_offset) == (line, column)
        and (place.end_lineno, place.end_col_offset) != (end_line, end_column)
        and each.opname != "PUSH_NULL"
    ]
    return names[-1] if names else None


def refuse_shufflers(caller: FrameType) -> None:
    """Called when one row is about to be stored over another. An assignment may."""
    code, offset = caller.f_code, caller.f_lasti
    statement = code.co_code[offset] == dis.opmap["STORE_SUBSCR"]
    assigns = statement or _callee(code, offset) in ("__setitem__", "setitem")
    if not assigns or code is random.Random.shuffle.__code__:
        raise TypeError(
            "shuffling a lab array in place would repeat some rows and lose others; "
            "write A = A[rng.permutation(len(A))], or A[i] = A[j] to copy one row"
        )
