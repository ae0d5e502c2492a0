"""The type parameters of Job, Result and Items. Each is Any unless it is given."""

from types import GenericAlias
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing import Generic as Generic

    from typing_extensions import TypeVar  # type checkers bring their own

    Key = TypeVar("Key", covariant=True, default=Any)
    Value = TypeVar("Value", covariant=True, default=Any)
    InKey = TypeVar("InKey", contravariant=True, default=Any)
    InValue = TypeVar("InValue", contravariant=True, default=Any)
else:
    # Before Python 3.13 a TypeVar has no default, and typing.Generic would refuse Job[str, int].
    Key = Value = InKey = InValue = Any

    class Generic:
        __slots__ = ()
        __class_getitem__ = classmethod(GenericAlias)
