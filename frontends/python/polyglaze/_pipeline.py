"""`Pipeline`: a chain of filters that can be applied to any image."""

import functools
from typing import Any, Self, Unpack, overload

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._builtins import Builtins
from ._errors import ArgumentError
from ._formats import encoding_in
from ._graph import Node
from ._image import Image, as_image, as_node
from ._options import Options, check_keywords
from ._pickles import PICKLE_VERSION, check_pickle_version, version_1_source, version_1_values
from ._prepared import Input, PreparedPipeline, Reader
from ._sources import source_of
from ._steps import FilterLike, Step, make_step


class Pipeline(Builtins):
    """A chain of filters, for any image. It starts empty, and each method returns a longer one.

    It can be pickled, with the sources of your own filters, and any thread may use it.
    """

    __slots__ = ("_is_version_1", "_steps")

    def __init__(self) -> None:
        self._steps: tuple[Step[Image], ...] = ()
        # A pipeline from a pickle of version 1 reads arrays with that version's defaults.
        self._is_version_1 = False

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
        """Returns an `Image` for an image, a Dask array if any input is one, else a NumPy array.

        The options are those of `Image.render`, but `order`, `curve`, `primaries`, `profile` and
        `alpha` describe the input array as well as the result.
        """
        if isinstance(pixels, Image):
            if options or out is not None:
                raise TypeError("an Image gives an Image; give the options to its render()")
            return pixels._of(self._applied_to(pixels._node))
        result = self._applied_to(Node.of(self._reader(options)(pixels)))
        if out is not None or not result.has_dask_source():
            return Image._of(result).render(out, **options)
        from ._dask import to_dask

        return to_dask(result, None, options)

    def prepare(
        self,
        example: Any,
        /,
        *,
        input_dtype: DTypeLike | None = None,
        background: bool = False,
        **options: Unpack[Options],
    ) -> PreparedPipeline:
        """Builds the kernels now, and returns a callable that takes new pixels and values.

        `example` is an array or an unfiltered `Image` like those to come, or a shape. The dtype of
        a shape is `input_dtype`, or else `dtype`, or else uint8. The options are those of a call,
        except `progress`, and they fix the result's format.

        With `background`, this returns at once, and a call waits only for the kernels it needs.
        """
        check_keywords(options, Options.__annotations__)
        if options.get("progress") is not None:
            raise ArgumentError("a prepared pipeline reports no 'progress'")
        if isinstance(example, tuple):
            dtypes = (input_dtype, options.get("dtype"), np.uint8)
            example = np.zeros(example, next(one for one in dtypes if one is not None))
        elif input_dtype is not None:
            raise ArgumentError("the example has a dtype of its own; leave 'input_dtype' out")
        if isinstance(example, Image):
            first = Input.like(example._node)
        else:
            read = self._reader(options)
            first = Input(Node.of(read(example)), read)
        prepared = PreparedPipeline(first, self._steps_on_nodes(), options)
        if not background:
            prepared.wait()
        return prepared

    def tune(
        self, example: Any, /, seconds: float = 10.0, **options: Unpack[Options]
    ) -> _core.TuneReport:
        """As `Image.tune`, for calls with pixels like `example` and with these options."""
        check_keywords(options, Options.__annotations__)
        if not isinstance(example, Image):
            example = Image._of(Node.of(self._reader(options)(example)))
        result: Image = self(example)
        return result.tune(seconds, **options)

    def __repr__(self) -> str:
        return f"<polyglaze.Pipeline [{', '.join(step.filter.name for step in self._steps)}]>"

    def __getstate__(self) -> tuple[Any, ...]:
        steps = []
        for step in self._steps:
            filter, values = step.state()
            inputs = {name: one for name, one in step.inputs.items() if name not in step.variables}
            steps.append((filter, {**values, **step.variables}, inputs))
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

    def _reader(self, options: Options) -> Reader:
        read = version_1_source if self._is_version_1 else source_of
        return functools.partial(read, encoding=encoding_in(options))

    def _steps_on_nodes(self) -> list[Step[Node]]:
        return [step.with_inputs(as_node) for step in self._steps]

    def _applied_to(self, node: Node) -> Node:
        return functools.reduce(Node.apply, self._steps_on_nodes(), node)
