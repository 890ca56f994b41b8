"""OpenCV's own operations for the built-in filters, on a `Mat` or a `UMat`."""

import math
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

import formulas
from builtin_workloads import needs_decoding
from formats import Format, Pixels, Size, Tolerance
from peers import Case
from peers.opencv_steps import Image, decode, encode

# An operation takes the inputs, and then an earlier result to overwrite, or None.
Operation = Callable[..., Any]
Operations = dict[str, Operation]

TOLERANCES = {
    "blur": Tolerance(4),  # For bytes, its weights have 8 bits.
    "unsharp": Tolerance(2),
    "cubic": Tolerance(36),  # Its kernel has the same taps as Catmull-Rom, and steeper lobes.
    "lab": Tolerance(3),  # For bytes it interpolates in a table, and is off by up to 2.6.
    "hsv": Tolerance(outliers=0.002),  # Hue wraps around.
    "nv12": Tolerance(outliers=0.07),  # It clips luma below 16.
}

_EDGE = cv2.BORDER_REPLICATE


class _Translator:
    """Each method takes the arguments of the built-in of its name, and returns its forms."""

    def __init__(self, format: Format, size: Size) -> None:
        self.format, self.size = format, size
        self.white, self.is_bytes = format.white, format.sample == "u8"

    def flip(self, direction: str) -> Operations:
        if direction == "diagonal":
            return {"transpose": cv2.transpose}
        code = int(direction == "horizontal")
        return {"flip": lambda source, out: cv2.flip(source, code, out)}

    def rotate(self, angle: int) -> Operations:
        code = {90: cv2.ROTATE_90_CLOCKWISE}[angle]
        return {"rotate": lambda source, out: cv2.rotate(source, code, out)}

    def crop(self, x: int, y: int, width: int, height: int) -> Operations:
        part = np.s_[y : y + height, x : x + width]
        return {"copyTo": lambda source, out: cv2.copyTo(source[part], None, out)}

    def pad(self, margin: int, mode: str) -> Operations:
        border = (*[margin] * 4, {"mirror": cv2.BORDER_REFLECT}[mode])
        return {"copyMakeBorder": lambda source, out: cv2.copyMakeBorder(source, *border, out)}

    def resize(self, scale: float, method: str) -> Operations:
        if method == "lanczos":  # OpenCV has no Lanczos that antialiases.
            return {}
        size, code = formulas.scaled(self.size, scale), getattr(cv2, f"INTER_{method.upper()}")
        return {"resize": lambda source, out: cv2.resize(source, size, out, 0, 0, code)}

    def warp(self, matrix: list[float], background: list[float]) -> Operations:
        centered = formulas.between_centers(matrix)
        is_affine = not centered[2, :2].any()
        warp, rows = (
            (cv2.warpAffine, centered[:2]) if is_affine else (cv2.warpPerspective, centered)
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        border = (cv2.BORDER_CONSTANT, [self.white * value for value in background])
        return {"warp": lambda source, out: warp(source, rows, self.size, out, flags, *border)}

    def blur(self, sigma: float) -> Operations:
        taps = formulas.gaussian(sigma).tolist()
        window = (len(taps), len(taps))

        def gaussian(source: Image, out: Image) -> Image:
            return cv2.GaussianBlur(source, window, sigma, out, sigma, _EDGE)

        return {"GaussianBlur": gaussian, **self.convolve(across=taps, down=taps)}

    def unsharp(self, sigma: float, amount: float) -> Operations:
        def after(blur: Operation) -> Operation:
            return lambda source, out: cv2.addWeighted(
                source, 1 + amount, blur(source, out), -amount, 0, out
            )

        return {f"{name}, addWeighted": after(blur) for name, blur in self.blur(sigma).items()}

    def box(self, radius: int) -> Operations:
        window = (2 * radius + 1, 2 * radius + 1)
        return {"blur": lambda source, out: cv2.blur(source, window, out, (-1, -1), _EDGE)}

    def erode(self, radius: int) -> Operations:
        square = np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)
        return {"erode": lambda source, out: cv2.erode(source, square, out)}

    def dilate(self, radius: int) -> Operations:
        square = np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)
        return {"dilate": lambda source, out: cv2.dilate(source, square, out)}

    def median(self, radius: int) -> Operations:
        if radius > 2 and not self.is_bytes:
            return {}
        return {"medianBlur": lambda source, out: cv2.medianBlur(source, 2 * radius + 1, out)}

    def convolve(self, **lists: list[float]) -> Operations:
        rest = ((-1, -1), 0, _EDGE)
        if "weights" in lists:
            edge = math.isqrt(len(lists["weights"]))
            kernel = np.array(lists["weights"], np.float32).reshape(edge, edge)
            return {"filter2D": lambda source, out: cv2.filter2D(source, -1, kernel, out, *rest)}
        taps = [np.array(lists[name], np.float32) for name in ("across", "down")]
        return {"sepFilter2D": lambda source, out: cv2.sepFilter2D(source, -1, *taps, out, *rest)}

    def sobel(self, direction: str) -> Operations:
        orders = {"across": (1, 0)}[direction]
        return {"Sobel": lambda source, out: cv2.Sobel(source, -1, *orders, out, 3, 0.25, 0, _EDGE)}

    def bilateral(self, sigma: float, color_sigma: float) -> Operations:
        if self.format.sample == "u16":
            return {}
        # We count the difference of a single channel three times.
        by_color = self.white * color_sigma * self.format.channels / 3
        settings = (2 * math.ceil(2 * sigma) + 1, by_color, sigma)
        return {
            "bilateralFilter": lambda source, out: cv2.bilateralFilter(
                source, *settings, out, _EDGE
            )
        }

    def invert(self) -> Operations:
        return self._linear(-1, 1) if self.format.sample == "f32" else {"not": cv2.bitwise_not}

    def threshold(self, level: float, per_channel: bool) -> Operations:
        settings = (level * self.white, self.white, cv2.THRESH_BINARY)
        return {"threshold": lambda source, out: cv2.threshold(source, *settings, out)[1]}

    def _linear(self, gain: float, offset: float) -> Operations:
        """Python has no `convertTo`. `convertScaleAbs` is the same where no result is negative."""
        added = offset * self.white
        if self.is_bytes and offset >= 0:
            return {
                "convertScaleAbs": lambda source, out: cv2.convertScaleAbs(source, out, gain, added)
            }
        return {
            "addWeighted": lambda source, out: cv2.addWeighted(source, gain, source, 0, added, out)
        }

    def _table(self, filter: str, **arguments: Any) -> Operations:
        if self.format.sample == "f32":
            return {}
        table = formulas.tone_table(filter, arguments, self.format.dtype)
        return {"LUT": lambda source, out: cv2.LUT(source, table, out)}

    def exposure(self, stops: float) -> Operations:
        return self._linear(2**stops, 0) | self._table("exposure", stops=stops)

    def contrast(self, amount: float) -> Operations:
        return self._linear(amount, 0.5 - 0.5 * amount) | self._table("contrast", amount=amount)

    def gamma(self, gamma: float) -> Operations:
        power: Operations = {"pow": lambda source, out: cv2.pow(source, 1 / gamma, out)}
        return self._table("gamma", gamma=gamma) or power

    def levels(self, **arguments: float) -> Operations:
        return self._table("levels", **arguments)

    def curves(self, points: list[float]) -> Operations:
        return self._table("curves", points=points)

    def grey(self) -> Operations:
        row = np.array([[*formulas.LUMINANCE, 0][: self.format.channels]], np.float32)
        return {"transform": lambda source, out: cv2.transform(source, row, out)}

    def color_matrix(self, matrix: list[float]) -> Operations:
        rows = np.eye(self.format.channels, dtype=np.float32)
        rows[:3, :3] = np.reshape(matrix, (3, 3)).T
        return {"transform": lambda source, out: cv2.transform(source, rows, out)}

    def _converted(self, code: int) -> Operations:
        return {"cvtColor": lambda source, out: cv2.cvtColor(source, code, out)}

    def to_plane(self, plane: str, full_range: bool) -> Operations:
        return self._converted({("y", True): cv2.COLOR_RGB2GRAY}[plane, full_range])

    def convert(self, to: str, full_range: bool = False) -> Operations:
        names = {"hsv": "HSV_FULL", "lab": "Lab", "ycbcr601": "YCrCb"}
        return self._converted(getattr(cv2, f"COLOR_RGB2{names[to]}"))

    def from_nv12(self) -> Operations:
        code = cv2.COLOR_YUV2RGB_NV12
        return {"cvtColorTwoPlane": lambda y, cbcr, out: cv2.cvtColorTwoPlane(y, cbcr, code, out)}

    def premultiply(self) -> Operations:
        return self._converted(cv2.COLOR_RGBA2mRGBA) if self.is_bytes else {}

    def unpremultiply(self) -> Operations:
        return self._converted(cv2.COLOR_mRGBA2RGBA) if self.is_bytes else {}

    def arithmetic(self, operation: str) -> Operations:
        if operation == "multiply":
            return {"multiply": lambda a, b, out: cv2.multiply(a, b, out, 1 / self.white)}
        return {"add": cv2.add} if operation == "add" else {"absdiff": cv2.absdiff}

    def reduce(self, method: str) -> Operations:
        function, channels = {"mean": cv2.mean}[method], self.format.channels
        return {method: lambda source, _: np.array([[function(source)[:channels]]], np.float32)}

    def histogram(self) -> Operations:
        bins = (None, [256], [0, 1 if self.format.sample == "f32" else self.white + 1])
        channels = range(self.format.channels)
        return {
            "calcHist": lambda source, _: [cv2.calcHist([source], [c], *bins) for c in channels],
            # `calcHist` has an OpenCL kernel only for a single channel.
            "split, calcHist": lambda source, _: [
                cv2.calcHist([plane], [0], *bins) for plane in cv2.split(source)
            ],
        }


def _in_linear_light(operation: Operation) -> Operation:
    return lambda *images: encode(operation(*map(decode, images[:-1]), None))


def operations(case: Case) -> Operations:
    """Returns a built-in's forms by their names. There are none if OpenCV lacks it."""
    step, format, decodes = case.step, case.workload.format, needs_decoding(case.workload)
    translator = _Translator(Format("f32", format.channels) if decodes else format, case.size)
    if not hasattr(translator, step.filter):
        return {}
    found: Operations = getattr(translator, step.filter)(**step.arguments)
    return {name: _in_linear_light(one) for name, one in found.items()} if decodes else found


def _downloaded(image: Image) -> Pixels:
    pixels: Pixels = image.get() if isinstance(image, cv2.UMat) else image
    return pixels


def on_host(result: Any, case: Case) -> Pixels:
    """Downloads a result, and arranges it like ours. A histogram is one row of pixels."""
    if case.workload.is_histogram:
        return np.dstack([_downloaded(counts).ravel() for counts in result])
    pixels = np.atleast_3d(_downloaded(result))
    return pixels[..., [0, 2, 1]] if case.step.arguments.get("to") == "ycbcr601" else pixels
