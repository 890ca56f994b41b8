"""Checked by mypy, and never run. mypy objects if a line with `type: ignore` has no error."""

from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

import polyglaze as pg

photo = np.zeros((4, 5, 3), np.uint8)
image = pg.Image(photo, order="bgr").blur(sigma=2).resize(scale=0.5, method="area")
pipeline = pg.Pipeline().unsharp(amount=1).apply("vec4 mainColor(vec4 c) { return c; }")

assert_type(image, pg.Image)
assert_type(image.render(devices=pg.Device.find("gpu"), dtype=np.float32), NDArray[Any])
assert_type(pg.Image(photo, profile="p3", alpha="none").profile, bytes | None)
assert_type(image.to_device(dtype=np.float16, devices="gpu"), pg.Image)
assert_type(pipeline(image), pg.Image)
assert_type(pg.Device.all()[0].limits.memory, int)
assert_type(pg.Filter.builtin("blur").parameters[0].defaults, list[float])

prepared = pg.Pipeline().blur(sigma=pg.Variable("sigma", 2, range=(0, 9))).prepare(photo)
assert_type(prepared(photo, sigma=3), NDArray[Any])
assert_type(prepared.to_device(photo), pg.Image)

pipeline.prepare(photo, curve="gamma")  # type: ignore[arg-type]
image.blur(sigm=2)  # type: ignore[call-arg]
image.resize(method="best")  # type: ignore[arg-type]
image.render(curve="gamma")  # type: ignore[arg-type]
