"""Which steps of a trace cost the result its digits.

A step is tried by replaying the exact computation with that step's errors alone put in.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from lab.analysis.shadows import RULES, Node, Step, correct_digits, dot, evaluate, mp, products
from lab.arithmetic import codes
from lab.arithmetic.conversions import Mpf

NOTICEABLE = 1.0  # digits


class Cancellation(NamedTuple):
    step: Step  # its worst pass
    vanished: float  # digits that the operands had and the difference has not
    cost: float  # digits that the result lost through it


def ancestors(nodes: Sequence[Node]) -> set[Node]:
    found, waiting = set(nodes), list(nodes)
    while waiting:
        new = set(waiting.pop().parents) - found
        found |= new
        waiting += new
    return found


def vanished(step: Step) -> float:
    """How many fewer correct digits a step's results have than its operands."""
    nodes = step.nodes
    operands: list[Sequence[Node]] = [[parent for node in nodes for parent in node.parents]]
    if not step.adds:  # A factor's error matters whatever its size, unlike an addend's.
        operands = list(zip(*(node.parents for node in nodes), strict=False))
    before = min((correct_digits(operand, step.limit) for operand in operands), default=step.limit)
    return before - correct_digits(nodes, step.limit)


def cancels(step: Step) -> bool:
    """Whether the step adds terms that are much larger than their sum."""
    if not step.adds:
        return False
    terms = mp.fsum(max(map(abs, _terms(node)), default=0) ** 2 for node in step.nodes)
    return bool(terms > 16 * mp.fsum((node.shadow for node in step.nodes), squared=True))


def _terms(node: Node) -> list[Mpf]:
    operands = [parent.shadow for parent in node.parents]
    if node.rule is dot:
        return products(operands)
    return [operands[0] * operands[1], operands[2]] if node.rule is RULES[codes.FMA] else operands


class Blame:
    def __init__(self, steps: Sequence[Step], result: Sequence[Node], limit: float) -> None:
        self.result, self.limit, self.digits = result, limit, correct_digits(result, limit)
        self.steps, self.upstream = steps, ancestors(result)

    def _replay(
        self, wanted: Sequence[Node], change: Callable[[Step, Node, Mpf], Mpf]
    ) -> list[Mpf]:
        """The wanted nodes, when `change` may replace each exact value on the way to them."""
        needed = ancestors(wanted)
        changed: dict[Node, Mpf] = {}
        for step in self.steps:
            for node in filter(needed.__contains__, step.nodes):
                value = node.shadow
                if node.rule and any(parent in changed for parent in node.parents):
                    value = evaluate(node.rule, [changed.get(p, p.shadow) for p in node.parents])
                if (value := change(step, node, value)) is not node.shadow:
                    changed[node] = value
        return [changed.get(node, node.shadow) for node in wanted]

    @cached_property
    def cancellations(self) -> list[Cancellation]:
        """Each place where a sum cancelled and lost digits, the costliest first."""
        sites: dict[object, list[tuple[float, Step]]] = defaultdict(list)
        for step in filter(cancels, self.steps):
            if (lost := vanished(step)) > NOTICEABLE / 2:
                sites[step.site].append((lost, step))
        worst = (max(passes, key=lambda each: each[0]) for passes in sites.values())
        found = [Cancellation(step, lost, self._cost(step.site)) for lost, step in worst]
        return sorted(found, key=lambda each: (round(each.cost, 1), each.vanished), reverse=True)

    def _cost(self, site: object) -> float:
        if self.limit - self.digits <= NOTICEABLE:
            return 0.0
        values = self._replay(
            self.result, lambda step, node, x: node.computed if step.site == site else x
        )
        # Errors can make up for one another, so none is charged more than was lost in all.
        return self.limit - max(correct_digits(self.result, self.limit, values), self.digits)

    def revealed(self, culprit: Step) -> list[int]:
        """The lines whose roundings make up most of the error that a cancellation brought out."""
        nodes, shares = culprit.nodes, {}
        upstream = ancestors(nodes)
        for line in {step.line for step in self.steps if not upstream.isdisjoint(step.nodes)}:

            def with_rounding(step: Step, node: Node, x: Mpf, line: int = line) -> Mpf:
                if step.line != line or not node.rule:
                    return x
                return x + (node.computed - evaluate(node.rule, [p.computed for p in node.parents]))

            values = self._replay(nodes, with_rounding)
            shares[line] = mp.norm([x - node.shadow for x, node in zip(values, nodes, strict=True)])
        return sorted(line for line, share in shares.items() if share > max(shares.values()) / 5)

    @cached_property
    def worst(self) -> Step | None:
        """Where the most digits vanished on the way to a result that lost more than one."""
        if self.limit - self.digits <= NOTICEABLE:
            return None
        if self.cancellations and self.cancellations[0].cost > NOTICEABLE:
            return self.cancellations[0].step
        harmless = {each.step.site for each in self.cancellations}
        suspects = (
            s
            for s in self.steps
            if s.site not in harmless and not self.upstream.isdisjoint(s.nodes)
        )
        return max(suspects, key=vanished, default=None)
