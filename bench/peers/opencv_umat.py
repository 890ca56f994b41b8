"""OpenCV's UMat, which runs on OpenCL.

`cv2.transform` and 16-bit tables have no OpenCL kernels and would fall back to the CPU, so
saturation and encoding are made of arithmetic that has.
"""

import os
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

import pipeline
from peers import WrongDeviceError, require_device
from pipeline import GAIN, LUMINANCE, SATURATION, SHARPEN, SRGB_KNEE, Pixels
from timing import Column, Form

UMat = Any


def _allocate(pixels: Pixels, element_type: int) -> UMat:
    return cv2.UMat(pixels.shape[0], pixels.shape[1], element_type)


class _Steps:
    """The steps that treat all channels alike, with their scratch images."""

    def __init__(self, pixels: Pixels, byte_type: int, float_type: int) -> None:
        self._table = cv2.UMat(pipeline.decoding_table().astype(np.float32).reshape(1, 256))
        self._gaussian = cv2.UMat(pipeline.gaussian().astype(np.float32).reshape(1, -1))
        self._linear, self._scratch = (_allocate(pixels, float_type) for _ in range(2))
        self._foot, self._curve = (_allocate(pixels, byte_type) for _ in range(2))

    def sharpen_and_expose(self, stored: UMat, out: UMat) -> None:
        linear, blurred, taps = self._linear, self._scratch, self._gaussian
        cv2.LUT(stored, self._table, linear)
        cv2.sepFilter2D(linear, -1, taps, taps, blurred, borderType=cv2.BORDER_REPLICATE)
        cv2.addWeighted(linear, (1 + SHARPEN) * GAIN, blurred, -SHARPEN * GAIN, 0, out)

    def saturate_and_encode(self, colour: UMat, grey: UMat, out: UMat) -> None:
        """The sRGB curve is the lesser of its straight foot and its power law held at the knee."""
        linear, scratch = self._linear, self._scratch
        cv2.addWeighted(colour, SATURATION, grey, 1 - SATURATION, 0, linear)
        cv2.addWeighted(linear, 12.92 * 255, linear, 0, 0, self._foot, cv2.CV_8U)
        cv2.max(linear, (SRGB_KNEE,) * 4, scratch)
        cv2.pow(scratch, 1 / 2.4, linear)
        cv2.convertScaleAbs(linear, self._curve, 1.055 * 255, -0.055 * 255)
        cv2.min(self._foot, self._curve, out)


class _Planar:
    """Three planes: a quarter less to do, in three times the launches."""

    name = "planar"

    def __init__(self, pixels: Pixels) -> None:
        self._steps = _Steps(pixels, cv2.CV_8UC1, cv2.CV_32FC1)
        self._stored = [_allocate(pixels, cv2.CV_8UC1) for _ in range(4)]
        self._colours = [_allocate(pixels, cv2.CV_32FC1) for _ in range(3)]
        self._grey = _allocate(pixels, cv2.CV_32FC1)

    def __call__(self, source: UMat, out: UMat) -> None:
        planes = cv2.split(source, self._stored)
        for plane, colour in zip(planes[:3], self._colours, strict=True):
            self._steps.sharpen_and_expose(plane, colour)
        red, green, blue = self._colours
        cv2.addWeighted(red, LUMINANCE[0], green, LUMINANCE[1], 0, self._grey)
        cv2.scaleAdd(blue, LUMINANCE[2], self._grey, self._grey)
        for plane, colour in zip(planes[:3], self._colours, strict=True):
            self._steps.saturate_and_encode(colour, self._grey, plane)
        cv2.merge(planes, out)


class _Interleaved:
    """Alpha goes along as a fourth colour, which leaves it opaque."""

    name = "interleaved"

    def __init__(self, pixels: Pixels) -> None:
        self._steps = _Steps(pixels, cv2.CV_8UC4, cv2.CV_32FC4)
        self._colour, self._grey = (_allocate(pixels, cv2.CV_32FC4) for _ in range(2))
        self._xyz = _allocate(pixels, cv2.CV_32FC3)
        self._luminance = _allocate(pixels, cv2.CV_32FC1)

    def __call__(self, source: UMat, out: UMat) -> None:
        self._steps.sharpen_and_expose(source, self._colour)
        # The Y of XYZ is our luminance to four places. RGBA2GRAY has other weights.
        cv2.cvtColor(self._colour, cv2.COLOR_RGB2XYZ, self._xyz)
        cv2.extractChannel(self._xyz, 1, self._luminance)
        cv2.cvtColor(self._luminance, cv2.COLOR_GRAY2RGBA, self._grey)
        self._steps.saturate_and_encode(self._colour, self._grey, out)


def _use_opencl_on(device: str) -> None:
    os.environ["OPENCV_OPENCL_DEVICE"] = f"::{device}"
    # Without a pool, every temporary image costs an allocation.
    os.environ["OPENCV_OPENCL_BUFFERPOOL_LIMIT"] = "2048MB"
    cv2.ocl.setUseOpenCL(True)
    if not cv2.ocl.useOpenCL():
        raise WrongDeviceError(f"it cannot use OpenCL on {device}")
    require_device(cv2.ocl.Device_getDefault().name(), device)


def _forms_of(process: _Planar | _Interleaved, pixels: Pixels) -> Iterator[Form]:
    source = cv2.UMat(pixels)
    out = _allocate(pixels, cv2.CV_8UC4)
    downloaded = np.zeros_like(pixels)

    def on_device() -> None:
        process(source, out)
        cv2.ocl.finish()

    def host_to_host() -> None:
        # The Python binding offers neither pinned memory nor a download into a given array.
        nonlocal downloaded
        process(cv2.UMat(pixels), out)
        downloaded = out.get()

    yield Form(Column.ON_DEVICE, process.name, on_device, out.get)
    yield Form(Column.HOST_TO_HOST, process.name, host_to_host, lambda: downloaded)


def forms(pixels: Pixels, device: str) -> Iterator[Form]:
    _use_opencl_on(device)
    yield from _forms_of(_Planar(pixels), pixels)
    yield from _forms_of(_Interleaved(pixels), pixels)
