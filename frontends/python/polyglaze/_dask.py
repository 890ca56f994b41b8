"""An image as a Dask array, with a task for each chunk.

A task gets a *window* on each Dask source: the pixels that the graph needs for its chunk. The
library is given the window as a part of the full-size source, and renders the chunk as a part of
the full-size result. So filters see the whole image's positions and size, and all chunks share one
plan.
"""

import bisect
import itertools
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, List, Task, TaskRef

from . import _arrays, _core
from ._arrays import Array
from ._errors import ArgumentError
from ._formats import encoding_in
from ._graph import Node
from ._options import Options, check_keywords, core_request
from ._recipes import Recipe, graph_from, recipe_of
from ._sources import Source

_Sizes: TypeAlias = tuple[tuple[int, ...], ...]

# A chunk with its neighbors on all sides.
_USUAL_CHUNKS_IN_WINDOW = 9


class _Region(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class _DaskSource:
    """A Dask array that the graph reads."""

    def __init__(self, node: Node, pixels: Any) -> None:
        self.node = node
        array: Any = da.asarray(pixels)
        self.array = _arrays.with_channel_axis(array).rechunk({2: -1})  # type: ignore[attr-defined]
        self.edges = [_edges(sizes) for sizes in self.array.chunks[:2]]
        self.chunk_pixels: int = self.array.chunksize[0] * self.array.chunksize[1]

    def window_for(self, result: Node, region: _Region) -> _Region:
        needed = _Region(*result.native.region_needed(self.node.native, region))
        return needed if needed.width > 0 else _Region(0, 0, 1, 1)

    def parts_of(self, window: _Region, tasks: dict[Any, Any]) -> List:
        """Adds tasks that cut the window out of its chunks, so that workers exchange only that."""
        rows = []
        for row, top, bottom in _overlaps(self.edges[0], window.y, window.height):
            parts = []
            for column, left, right in _overlaps(self.edges[1], window.x, window.width):
                key: Any = (self.array.name, row, column, 0)
                size = (self.array.chunks[0][row], self.array.chunks[1][column])
                if (bottom - top, right - left) != size:
                    whole, part = TaskRef(key), (slice(top, bottom), slice(left, right))
                    key = (f"overlap-{self.array.name}", row, column, top, bottom, left, right)
                    tasks[key] = Task(key, _cut, whole, DataNode(None, part))
                parts.append(List(TaskRef(key)))
            rows.append(List(*parts))
        return List(*rows)


@dataclass(frozen=True)
class _Job:
    """What all chunks' tasks share. In the recipe, each Dask array is replaced by its size."""

    recipe: Recipe
    dask_entries: list[int]
    channel_axis: tuple[int, ...]  # What follows height and width in a chunk's shape.
    options: Options

    def render(self, region: _Region, windows: list[_Region], *parts: list[Any]) -> Array:
        """Renders one chunk. Each Dask source has a window, and the parts of chunks in it."""
        given = dict(zip(self.dask_entries, zip(windows, parts, strict=True), strict=True))

        def make_source(index: int, source: Source) -> Node:
            if index not in given:
                return Node.of(source)
            window, blocks = given[index]
            part = source._replace(pixels=_arrays.readable(_joined(blocks)))
            node = Node.of(part)
            size, corner = source.pixels, window[:2]
            node.native = _core.Image.borrow_part(size, part.pixels, part.format(), corner)
            return node

        result = graph_from(self.recipe, make_source)
        stored = result.format_for(self.options)
        chunk = np.empty((region.height, region.width, *self.channel_axis), stored.dtype)
        pixels, request = _arrays.with_channel_axis(chunk), core_request(self.options)
        result.native.render_part(pixels, stored, request, region[:2])
        return chunk


def to_dask(result: Node, chunks: Any, options: Options) -> da.Array:
    _check_options(options)
    job, sources = _job_for(result, options)
    if chunks is None:
        chunks = _default_chunks(result, sources[0]) if sources else "auto"
    dtype = np.dtype(result.format_for(options).dtype)
    result.warn_if_rounded(result, stacklevel=4)
    sizes = _chunk_sizes(chunks, result.size, dtype)
    _warn_of_wide_windows(result, next(_regions(sizes))[1], sources)
    arrays = [source.array for source in sources]
    name = f"polyglaze-{tokenize(job, sizes, arrays)}"

    job_key = f"job-{name}"
    tasks: dict[Any, Any] = {job_key: DataNode(job_key, job)}
    for place, region in _regions(sizes):
        key = (name, *place, 0) if job.channel_axis else (name, *place)
        windows = [source.window_for(result, region) for source in sources]
        parts = [one.parts_of(part, tasks) for one, part in zip(sources, windows, strict=True)]
        where = DataNode(None, region), DataNode(None, windows)
        tasks[key] = Task(key, _Job.render, TaskRef(job_key), *where, *parts)

    graph = HighLevelGraph.from_collections(name, tasks, dependencies=arrays)
    sizes += (job.channel_axis,) if job.channel_axis else ()
    return da.Array(graph, name, sizes, meta=np.empty((0,) * len(sizes), dtype))


def _job_for(result: Node, options: Options) -> tuple[_Job, list[_DaskSource]]:
    nodes = result.inputs_first()
    recipe = recipe_of(nodes)
    sources = {}
    for index, node in enumerate(nodes):
        if node.source is not None and _arrays.is_dask(node.source.pixels):
            sources[index] = _DaskSource(node, node.source.pixels)
            recipe[index] = ("source", *node.source._replace(pixels=node.size[::-1]))
    channel_axis = result.shape_for(result.format_for(options))[2:]
    with_profile_read: Any = {**options, **encoding_in(options)}
    return _Job(recipe, list(sources), channel_axis, with_profile_read), list(sources.values())


def _check_options(options: Options) -> None:
    check_keywords(options, Options.__annotations__)
    elsewhere: Options = {**options, "devices": None}
    core_request(elsewhere)
    if not isinstance(options.get("devices"), str | None):
        raise ArgumentError("each worker has its own devices; select them with a text, as 'gpu'")
    if options.get("progress") or options.get("report"):
        raise ArgumentError("the chunks are rendered later, so there is no 'progress' or 'report'")


def _chunk_sizes(chunks: Any, shape: tuple[int, int], dtype: np.dtype[Any]) -> _Sizes:
    """The chunks' heights and widths. The channels stay together, and no chunk is empty."""
    if isinstance(chunks, tuple | list):
        chunks = chunks[:2]
    sizes = da.core.normalize_chunks(chunks, shape, dtype=dtype)
    return tuple(tuple(size for size in axis if size > 0) for axis in sizes)


def _default_chunks(result: Node, source: _DaskSource) -> Any:
    """The source's chunks, or smaller ones if each would otherwise read many source chunks."""
    if result.size == source.node.size:
        return source.array.chunks[:2]

    def pixels_needed(height: int, width: int) -> int:
        window = source.window_for(result, _Region(0, 0, width, height))
        return window.width * window.height

    height, width = map(min, source.array.chunksize[:2], result.size)
    while (needed := pixels_needed(height, width)) > 4 * source.chunk_pixels:
        smaller = (-(-height // 2), -(-width // 2))
        if pixels_needed(*smaller) > needed / 2:
            break
        height, width = smaller
    return height, width


def _warn_of_wide_windows(result: Node, region: _Region, sources: list[_DaskSource]) -> None:
    if (region.height, region.width) == result.size:
        return
    for source in sources:
        is_whole = source.window_for(result, region)[2:] == source.node.size[::-1]
        if is_whole and source.array.npartitions > _USUAL_CHUNKS_IN_WINDOW:
            message = "a filter may read anywhere, so every chunk needs the whole Dask array"
            warnings.warn(message, da.PerformanceWarning, stacklevel=4)


def _edges(sizes: tuple[int, ...]) -> list[int]:
    return [0, *itertools.accumulate(sizes)]


def _regions(sizes: _Sizes) -> Iterator[tuple[tuple[int, int], _Region]]:
    tops, lefts = map(_edges, sizes)
    for (row, height), (column, width) in itertools.product(*map(enumerate, sizes)):
        yield (row, column), _Region(lefts[column], tops[row], width, height)


def _overlaps(edges: list[int], first: int, count: int) -> Iterator[tuple[int, int, int]]:
    """The chunks along an axis that a range touches, each with the range's part of it."""
    end = first + count
    for index in range(bisect.bisect_right(edges, first) - 1, bisect.bisect_left(edges, end)):
        start = edges[index]
        yield index, max(first, start) - start, min(end, edges[index + 1]) - start


def _joined(blocks: list[Any]) -> Array:
    """Joins rows of one-item lists. Refuses masked arrays, whose masks `np.block` would drop."""
    for row in blocks:
        for (part,) in row:
            _arrays.check_unmasked(part)
    return np.block(blocks)


def _cut(chunk: Array, part: tuple[slice, slice]) -> Array:
    return chunk[part].copy()  # A view would keep the whole chunk in memory.
