from collections.abc import Callable
from typing import Any, TypeVar

from ._console import Console
from ._tables import Array, Frame

_Object = TypeVar("_Object")

__version__: str

class Call:
    exit_code: int
    def __init__(
        self, words: list[bytes], texts: dict[str, str], frames: dict[str, Frame]
    ) -> None: ...
    def execute(self, console: Console, plant: Callable[[Array, int], Frame] | None) -> None: ...
    def fields(self, object_type: type[_Object], list_type: type[list[Any]]) -> _Object: ...
    def render(self, form: str, console: Console) -> str | None: ...

def save_plant(path: bytes, text: str) -> None: ...
