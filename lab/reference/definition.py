"""The right answer, in plain mpmath. Every quicker route in this folder is tested against it."""

import mpmath

from lab.arithmetic.conversions import Mpf, to_mpmath
from lab.arithmetic.kinds import Numbers
from lab.reference.inputs import checked_numbers


def by_definition(A: Numbers, b: Numbers, rcond: float = 1e-150, digits: int = 200) -> list[Mpf]:
    """The sum of (u_i . b / s_i) v_i over the singular values above `rcond` times the largest.

    >>> [mpmath.nstr(x, 25) for x in by_definition([[0, 1], [1, 1], [2, 1]], [1, 2, 4])]
    ['1.5', '0.8333333333333333333333333']
    """
    mp = mpmath.MPContext()
    mp.dps = digits
    rows = [[to_mpmath(x, mp) for x in row] for row in checked_numbers(A, "A").tolist()]
    right_side = [to_mpmath(x, mp) for x in checked_numbers(b, "b").tolist()]
    U, s, Vt = mp.svd_r(mp.matrix(rows))
    x = mp.zeros(1, Vt.cols)
    for i in range(len(s)):
        if s[i] > rcond * s[0]:
            x += mp.fdot(U[:, i], right_side) / s[i] * Vt[i, :]
    return list(x)
