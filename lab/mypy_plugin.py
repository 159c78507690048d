"""Tell mypy what NumPy's stubs cannot: a NumPy function of a lab array gives a lab array.

Turn it on with `plugins = lab.mypy_plugin`.
"""

from collections.abc import Callable
from functools import partial

from mypy.nodes import CallExpr, Expression, ListExpr, MemberExpr, StarExpr, TupleExpr
from mypy.plugin import FunctionContext, FunctionSigContext, MethodContext, Plugin
from mypy.types import (
    FunctionLike,
    Instance,
    TupleType,
    Type,
    TypeAliasType,
    UnionType,
    get_proper_type,
)

ARRAY = "lab.arithmetic.arrays.core.Array"
# These leave the format, or answer with plain booleans and integers.
PLAIN = """
    array asarray all any allclose isclose array_equal argmax argmin nanargmax nanargmin argsort
    nonzero flatnonzero count_nonzero searchsorted isfinite isinf isnan signbit shape ndim size
    matrix_rank fill_diagonal put_along_axis ndenumerate frexp
"""
SEVERAL = ("split", "meshgrid", "broadcast_arrays", "unstack")
ONLY_NDARRAYS = ("moveaxis", "take_along_axis", "put_along_axis")  # or so their stubs say
OPERATORS = ("__add__", "__sub__", "__mul__", "__truediv__", "__matmul__", "__pow__")


def _lab_array_in(given: Type, within: tuple[object, ...] = ()) -> Instance | None:
    """`within` holds the aliases that are being expanded, which may contain themselves."""
    if isinstance(given, TypeAliasType) and given.is_recursive:
        if given.alias in within:
            return None
        within = *within, given.alias
    found, search = get_proper_type(given), partial(_lab_array_in, within=within)
    if isinstance(found, Instance) and found.type.has_base(ARRAY):
        return Instance(next(base for base in found.type.mro if base.fullname == ARRAY), [])
    if isinstance(found, UnionType):
        parts = list(map(search, found.items))
        return parts[0] if all(parts) else None
    inside = found.items if isinstance(found, TupleType) else getattr(found, "args", ())
    return next(filter(None, map(search, inside)), None)


def _listed(arguments: list[list[Expression]]) -> list[Expression]:
    lists = (x for group in arguments for x in group if isinstance(x, ListExpr | TupleExpr))
    return [item for each in lists for item in each.items if not isinstance(item, StarExpr)]


def _taking_any_array(context: FunctionSigContext) -> FunctionLike:
    signature = context.default_signature
    anything = context.api.named_generic_type("builtins.object", [])
    return signature.copy_modified(arg_types=[anything, *signature.arg_types[1:]])


def _result(name: str, context: FunctionContext | MethodContext) -> Type:
    call = context.context
    if isinstance(call, CallExpr) and isinstance(call.callee, MemberExpr):
        name = call.callee.name  # A ufunc is an object, whose method is `__call__`.
    given = [kind for kinds in context.arg_types for kind in kinds]
    # The type of a literal list has by now been widened to what NumPy asks for.
    given += [context.api.get_expression_type(item) for item in _listed(context.args)]
    array = next(filter(None, map(_lab_array_in, given)), None)
    if array is None or name in PLAIN.split() or any("dtype" in ns for ns in context.arg_names):
        return context.default_return_type
    return context.api.named_generic_type("builtins.tuple", [array]) if name in SEVERAL else array


class LabPlugin(Plugin):
    def get_function_hook(self, fullname: str) -> Callable[[FunctionContext], Type] | None:
        name = fullname.rpartition(".")[2]
        return partial(_result, name) if fullname.startswith("numpy.") else None

    def get_function_signature_hook(
        self, fullname: str
    ) -> Callable[[FunctionSigContext], FunctionLike] | None:
        wanted = fullname.startswith("numpy.") and fullname.endswith(ONLY_NDARRAYS)
        return _taking_any_array if wanted else None

    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], Type] | None:
        name = fullname.rpartition(".")[2]
        wanted = name in OPERATORS or "ufunc" in fullname.lower()
        return partial(_result, name) if wanted and fullname.startswith("numpy.") else None


def plugin(version: str) -> type[Plugin]:
    return LabPlugin
