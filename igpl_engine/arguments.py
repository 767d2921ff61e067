"""An argument of the wrong type is a user's mistake too, so a public call reports it as one."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin

from igpl_engine.errors import IgplError

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_WIDER: dict[Any, Any] = {int: Integral, float: Real, Literal: str, None: NoneType}
_WORDS: dict[Any, str] = {
    **{str: "text", bool: "True or False", Integral: "a whole number", Real: "a number"},
    **{NoneType: "None", os.PathLike: "a path", Callable: "a function"},
}


def public(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """If the call fails, and an argument is not of its annotated type, raise an IgplError that names it.

    Types are looked at only then, so a call that works costs nothing more and is never refused.
    """

    @wraps(function)
    def call(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        try:
            return function(*args, **kwargs)
        except (TypeError, AttributeError, ValueError) as error:
            if mistake := _mistake(function, args, kwargs):
                raise mistake from error
            raise

    return call


def public_methods(cls: type[_Result]) -> type[_Result]:
    """`public` for a class's constructor, and for each of its methods that is not private."""
    for name, member in list(vars(cls).items()):
        if inspect.isfunction(member) and (name == "__init__" or not name.startswith("_")):
            setattr(cls, name, public(member))
    return cls


def _mistake(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> IgplError | None:
    signature = inspect.signature(function)
    try:
        given = signature.bind(*args, **kwargs).arguments
    except TypeError as error:
        names = ", ".join(name for name in signature.parameters if name != "self")
        return IgplError(f"{function.__qualname__}: {error}. It takes {names}.")
    for name, value in given.items():
        parameter = signature.parameters[name]
        if parameter.annotation is parameter.empty or parameter.kind is parameter.VAR_KEYWORD:
            continue
        kinds = _kinds(parameter.annotation)
        if not any(_fits(value, kind) for kind in kinds):
            wanted = " or ".join(_WORDS.get(kind) or f"a {getattr(kind, '__name__', kind)}" for kind in kinds)
            return IgplError(f"{name} must be {wanted}, not {type(value).__name__}.", name)
    return None


def _kinds(annotation: Any) -> list[Any]:
    kind = get_origin(annotation) or annotation
    if kind in (Union, UnionType):
        return [one for part in get_args(annotation) for one in _kinds(part)]
    if isinstance(kind, str):  # the names of classes that are imported only for type checkers
        return [NoneType if name == "None" else name for name in kind.split(" | ")]
    return [_WIDER.get(kind, kind)]


def _fits(value: object, kind: Any) -> bool:
    if isinstance(kind, str):
        return any(base.__name__ == kind.partition("[")[0] for base in type(value).__mro__)
    return kind is Any or not isinstance(kind, type) or isinstance(value, kind)
