"""The same as job.c."""

import sys

import numpy as np

import polyglaze as pg

pixels = np.frombuffer(sys.stdin.buffer.read(), np.uint8).reshape(45, 67, 3)
image = pg.Image(pixels).unsharp(sigma=2, amount=0.8).exposure(stops=0.3).saturation(amount=1.2)
sys.stdout.buffer.write(image.render().tobytes())
sys.exit(any(one.api == "opencl" and not one.was_probed for one in pg.Device.all()))
