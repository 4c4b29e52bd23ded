"""The base of what the calls return. A dataclass would fill help() with its own machinery."""

from typing import TYPE_CHECKING, Any, ClassVar

from ._help import public


@public
class Record:
    """Attributes that cannot be changed."""

    if TYPE_CHECKING:
        _meanings: ClassVar[dict[str, str]]
        _brief: ClassVar[tuple[str, ...]]

    _meanings = {}  # noqa: RUF012 (a ClassVar, as above); of each attribute, for help()
    _brief = ()  # the attributes that repr() shows

    def __init__(self, **attributes: Any) -> None:
        vars(self).update(attributes)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"the attributes of {type(self).__name__} cannot be changed")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __repr__(self) -> str:
        shown = (f"{name}={vars(self)[name]!r}" for name in self._brief if name in vars(self))
        return f"{type(self).__name__}({', '.join(shown)})"
