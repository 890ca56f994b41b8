"""Pipelines: chains of filters that have yet to be given an image."""

from typing import Any, Self, Unpack, overload

from ._builtins import Builtins
from ._formats import encoding_in
from ._image import Image, as_image
from ._options import Options
from ._pickles import PICKLE_VERSION, check_pickle_version, version_1_source, version_1_values
from ._recipes import has_dask_source
from ._steps import FilterLike, Step, make_step


class Pipeline(Builtins):
    """A chain of filters, for any image. It starts empty, and each method gives a longer one.

    It pickles, with the sources of your own filters, and any thread may use it.
    """

    __slots__ = ("_is_version_1", "_steps")

    def __init__(self) -> None:
        self._steps: tuple[Step[Image], ...] = ()
        self._is_version_1 = False  # If so, it reads arrays as pickles of that version did.

    def apply(self, filter: FilterLike, /, **arguments: Any) -> Self:
        """As `Image.apply`. The arguments' values are checked when the pipeline is called."""
        longer = type(self)()
        longer._steps = (*self._steps, make_step(filter, arguments, as_image))
        longer._is_version_1 = self._is_version_1
        return longer

    @overload
    def __call__(self, pixels: Image, /) -> Image: ...
    @overload
    def __call__(self, pixels: Any, /, out: Any = None, **options: Unpack[Options]) -> Any: ...

    def __call__(self, pixels: Any, /, out: Any = None, **options: Unpack[Options]) -> Any:
        """Gives an `Image` for an image, a Dask array if any input is one, else a NumPy array.

        The options are those of `Image.render`, but `order`, `curve`, `primaries`, `profile` and
        `alpha` describe the array that is given as well as the result.
        """
        is_image = isinstance(pixels, Image)
        image = pixels if is_image else self._image_of(pixels, options)
        for step in self._steps:
            image = image._after(step)
        if is_image and (options or out is not None):
            raise TypeError("an Image gives an Image; give the options to its render()")
        if is_image:
            return image
        if out is not None or not has_dask_source(image):
            return image.render(out, **options)
        from ._dask import to_dask

        return to_dask(image, None, options)

    def __repr__(self) -> str:
        return f"<polyglaze.Pipeline [{', '.join(step.filter.name for step in self._steps)}]>"

    def __getstate__(self) -> tuple[Any, ...]:
        steps = [(*step.state(), step.inputs) for step in self._steps]
        return PICKLE_VERSION, steps, self._is_version_1

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        version, steps = state[:2]
        check_pickle_version(version)
        if version == 1:
            steps = [(one, version_1_values(one, values), inputs) for one, values, inputs in steps]
        self._is_version_1 = version == 1 or state[2]
        self._steps = tuple(
            make_step(filter, {**values, **inputs}, as_image) for filter, values, inputs in steps
        )

    def _image_of(self, pixels: Any, options: Options) -> Image:
        encoding = encoding_in(options)
        if self._is_version_1:
            return Image._of(version_1_source(pixels, encoding))
        return Image(pixels, **encoding)
