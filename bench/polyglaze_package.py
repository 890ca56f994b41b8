"""Runs Polyglaze on a CPU through its Python package, on the same arrays as the peers."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import polyglaze as pg
from peers import Case
from timing import Column, Form
from workloads import Workload


def _encoding_of(workload: Workload) -> dict[str, Any]:
    space = workload.format.space
    if space == "p3":
        return {"profile": pg.Image(np.zeros((1, 1, 3), np.uint8), profile="p3").profile}
    return {"curve": space or "data"} | ({"alpha": "straight"} if workload.has_alpha else {})


def _histogram_form(image: Any, selector: str) -> Form:
    run = partial(image.statistics, devices=selector)
    return Form(
        Column.HOST_TO_HOST, "statistics", run, lambda: np.dstack([one.histogram for one in run()])
    )


def form(case: Case, selector: str) -> Form:
    """A call of a prepared pipeline, into an existing array."""
    workload, encoding = case.workload, _encoding_of(case.workload)
    if workload.is_histogram:
        return _histogram_form(pg.Image(case.pixels, **encoding), selector)
    pipeline = pg.Pipeline()
    for step in workload.parsed_steps():
        if workload.second_input:
            step.arguments[workload.second_input] = pg.Image(case.inputs[1], **encoding)
        filter = Path(step.filter) if step.filter.endswith(".glsl") else step.filter
        pipeline = pipeline.apply(filter, **step.arguments)
    channels = workload.result_channels or workload.format.channels
    prepared = pipeline.prepare(
        pg.Image(case.pixels, **encoding), channels=channels, devices=selector
    )
    out = np.zeros(prepared.shape, prepared.dtype)
    return Form(Column.HOST_TO_HOST, "prepared", partial(prepared, case.pixels, out), out.view)
