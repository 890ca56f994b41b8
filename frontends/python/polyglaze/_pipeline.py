"""Pipelines: chains of filters that have yet to be given an image."""

from typing import Any, Self, Unpack, overload

from . import _arrays
from ._arrays import Array
from ._builtins import Builtins
from ._image import Image, as_image
from ._options import Options
from ._recipes import PICKLE_VERSION, check_pickle_version
from ._steps import FilterLike, Step, make_step


class Pipeline(Builtins):
    """A chain of filters, for any image. It starts empty, and each method gives a longer one.

    It pickles, with the sources of your own filters, and any thread may use it.
    """

    __slots__ = ("_steps",)

    def __init__(self) -> None:
        self._steps: tuple[Step[Image], ...] = ()

    def apply(self, filter: FilterLike, /, **arguments: Any) -> Self:
        """As `Image.apply`. The arguments' values are checked when the pipeline is called."""
        longer = type(self)()
        longer._steps = (*self._steps, make_step(filter, arguments, as_image))
        return longer

    @overload
    def __call__(self, pixels: Image, /) -> Image: ...
    @overload
    def __call__(self, pixels: Array, /, **options: Unpack[Options]) -> Array: ...
    @overload
    def __call__(self, pixels: Any, /, **options: Unpack[Options]) -> Any: ...

    def __call__(self, pixels: Any, /, **options: Unpack[Options]) -> Any:
        """Gives an `Image` for an image, a Dask array for one, and a NumPy array for the rest.

        The options are those of `Image.render`.
        """
        image = as_image(pixels)
        for step in self._steps:
            image = image._after(step)
        if not isinstance(pixels, Image):
            return image.to_dask(**options) if _arrays.is_dask(pixels) else image.render(**options)
        if options:
            raise TypeError("an Image gives an Image; give the options to its render()")
        return image

    def __repr__(self) -> str:
        return f"<polyglaze.Pipeline [{', '.join(step.filter.name for step in self._steps)}]>"

    def __getstate__(self) -> tuple[int, list[tuple[Any, ...]]]:
        return PICKLE_VERSION, [(*step.state(), step.inputs) for step in self._steps]

    def __setstate__(self, state: tuple[int, list[tuple[Any, ...]]]) -> None:
        check_pickle_version(state[0])
        self._steps = tuple(
            make_step(filter, {**values, **inputs}, as_image) for filter, values, inputs in state[1]
        )
