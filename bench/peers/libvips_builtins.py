"""libvips's own operations for the built-in filters."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyvips

import formulas
from formats import Format, Pixels, Size, Tolerance
from peers import Case

Image = Any
Operation = Callable[..., Image]  # Takes the inputs.
Operations = dict[str, Operation]

TOLERANCES = {
    # It rounds positions to 1/64 of a pixel, and the image between two passes to its type.
    "resize": Tolerance(12),
    "warp": Tolerance(8, outliers=0.02),  # It also treats the pixels on the border differently.
    # Its fast convolutions have weights of 8 bits.
    "blur": Tolerance(8),
    "box": Tolerance(8),
    "convolve": Tolerance(8),
    "unpremultiply": Tolerance(outliers=0.01),  # For floats, it takes alpha below 0.01 as 0.
}

_BAND_FORMATS = {"uint8": "uchar", "uint16": "ushort", "uint32": "uint", "float32": "float"}


def wrapped(pixels: Pixels) -> Image:
    """An image in the array's own memory."""
    height, width, bands = pixels.shape
    format = _BAND_FORMATS[pixels.dtype.name]
    return pyvips.Image.new_from_memory(pixels.data, width, height, bands, format)


def _mask(rows: Any) -> Image:
    """Weights as whole numbers over a scale, which the fast convolutions need."""
    return pyvips.Image.new_from_list(np.rint(4096 * np.array(rows)).tolist(), scale=4096)


class _Translator:
    """Each method takes the arguments of the built-in of its name, and returns its forms."""

    def __init__(self, format: Format, size: Size) -> None:
        self.format, self.size, self.white = format, size, format.white
        self.is_bytes, self.is_float = format.sample == "u8", format.sample == "f32"
        self.precision = "float" if self.is_float else "integer"

    def _stored(self, image: Image) -> Image:
        """Many operations give a wider type than they take."""
        wanted = _BAND_FORMATS[np.dtype(self.format.dtype).name]
        return image if image.format == wanted else image.cast(wanted)

    def flip(self, direction: str) -> Operations:
        return {} if direction == "diagonal" else {"flip": lambda image: image.flip(direction)}

    def rotate(self, angle: int) -> Operations:
        return {"rot": lambda image: image.rot(f"d{angle}")}

    def crop(self, x: int, y: int, width: int, height: int) -> Operations:
        return {"crop": lambda image: image.crop(x, y, width, height)}

    def pad(self, margin: int, mode: str) -> Operations:
        size = [length + 2 * margin for length in self.size]
        return {"embed": lambda image: image.embed(margin, margin, *size, extend=mode)}

    def resize(self, scale: float, method: str) -> Operations:
        size = formulas.scaled(self.size, scale)
        ratios = [old / new for old, new in zip(self.size, size, strict=True)]
        if method == "nearest":
            return {"zoom": lambda image: image.zoom(scale, scale)}
        if method == "lanczos":
            return {"reduce": lambda image: image.reduce(*ratios)}
        if method == "area":  # It averages areas only by whole factors.
            is_whole = all(ratio.is_integer() for ratio in ratios)
            return {"shrink": lambda image: image.shrink(*ratios)} if is_whole else {}
        matrix = formulas.between_centers([ratios[0], 0, 0, 0, ratios[1], 0, 0, 0, 1])
        interpolate = pyvips.Interpolate.new(f"bi{method}")
        return self._affine(matrix, size, interpolate=interpolate, extend="copy")

    def _affine(self, matrix: formulas.Reals, size: Size, **options: Any) -> Operations:
        """libvips takes the map from the input to the result."""
        forward = np.linalg.inv(matrix[:2, :2]).ravel().tolist()
        options |= {"idx": -matrix[0, 2], "idy": -matrix[1, 2], "oarea": [0, 0, *size]}
        return {"affine": lambda image: image.affine(forward, premultiplied=True, **options)}

    def warp(self, matrix: list[float], background: list[float]) -> Operations:
        centered = formulas.between_centers(matrix)
        color = [self.white * value for value in background[: self.format.channels]]
        if not centered[2, :2].any():
            return self._affine(centered, self.size, background=color)
        # The map is lazy, and its first use stores it.
        places = pyvips.Image.xyz(*self.size).bandjoin(1).recomb(centered.tolist())
        index = (places[:2] / places[2]).tilecache(max_tiles=-1, threaded=True, persistent=True)
        return {"mapim": lambda image: image.mapim(index, background=color, premultiplied=True)}

    def _separable(self, across: Any, down: Any) -> Operations:
        row, column, precision = _mask([across]), _mask(np.transpose([down])), self.precision
        return {
            "conv": lambda image: image.conv(row, precision=precision).conv(
                column, precision=precision
            )
        }

    def blur(self, sigma: float) -> Operations:
        least = math.exp(-0.5 * ((math.ceil(3 * sigma) + 0.5) / sigma) ** 2)
        options = {"min_ampl": least, "precision": self.precision}
        return {"gaussblur": lambda image: image.gaussblur(sigma, **options)}

    def box(self, radius: int) -> Operations:
        return self._separable(formulas.box(radius), formulas.box(radius))

    def convolve(self, **lists: Any) -> Operations:
        if "weights" not in lists:
            return self._separable(lists["across"], lists["down"])
        mask = _mask(np.reshape(lists["weights"], (math.isqrt(len(lists["weights"])), -1)))
        return {"conv": lambda image: image.conv(mask, precision=self.precision)}

    def sobel(self, direction: str) -> Operations:
        """Its own `sobel` adds up the two directions' absolute values."""
        return self.convolve(
            weights={"across": np.outer([1, 2, 1], [-1, 0, 1])}[direction].ravel() / 4
        )

    def _rank(self, radius: int, share: float) -> Operations:
        """Its time grows with the window's area, so wide windows are left out."""
        edge = 2 * radius + 1
        index = int(share * (edge * edge - 1))

        def rank(image: Image) -> Image:
            # libvips 8.14 computes wrong ranks of bytes in windows beyond 3x3.
            widened = image.cast("ushort") if self.is_bytes and radius > 1 else image
            return self._stored(widened.rank(edge, edge, index))

        return {"rank": rank} if radius <= 5 else {}

    def erode(self, radius: int) -> Operations:
        return self._rank(radius, 0)

    def median(self, radius: int) -> Operations:
        return self._rank(radius, 0.5)

    def dilate(self, radius: int) -> Operations:
        return self._rank(radius, 1)

    def invert(self) -> Operations:
        return self._linear(-1, 1) if self.is_float else {"invert": lambda image: image.invert()}

    def threshold(self, level: float, per_channel: bool) -> Operations:
        least = math.ceil(level * self.white)
        return {"moreeq": lambda image: image >= least} if self.is_bytes else {}

    def _linear(self, gain: float, offset: float) -> Operations:
        terms = ([gain], [offset * self.white])
        return {"linear": lambda image: self._stored(image.linear(*terms, uchar=self.is_bytes))}

    def _table(self, filter: str, **arguments: Any) -> Operations:
        if self.is_float:
            return {}
        table = wrapped(formulas.tone_table(filter, arguments, self.format.dtype)[..., None])
        return {"maplut": lambda image: image.maplut(table)}

    def exposure(self, stops: float) -> Operations:
        return self._linear(2**stops, 0) | self._table("exposure", stops=stops)

    def contrast(self, amount: float) -> Operations:
        return self._linear(amount, 0.5 - 0.5 * amount) | self._table("contrast", amount=amount)

    def gamma(self, gamma: float) -> Operations:
        return self._table("gamma", gamma=gamma) or {"pow": lambda image: image ** (1 / gamma)}

    def levels(self, **arguments: float) -> Operations:
        return self._table("levels", **arguments)

    def curves(self, points: list[float]) -> Operations:
        return self._table("curves", points=points)

    def _recombined(self, rows: Any) -> Operations:
        matrix = pyvips.Image.new_from_list(np.array(rows).tolist())
        return {"recomb": lambda image: self._stored(image.recomb(matrix))}

    def grey(self) -> Operations:
        return self._recombined([[*formulas.LUMINANCE, 0][: self.format.channels]])

    def color_matrix(self, matrix: list[float]) -> Operations:
        rows = np.eye(self.format.channels)
        rows[:3, :3] = np.reshape(matrix, (3, 3)).T
        return self._recombined(rows)

    def arithmetic(self, operation: str) -> Operations:
        functions: Operations = {
            "add": lambda a, b: a + b,
            "multiply": lambda a, b: a * b if self.is_float else a * b * (1 / self.white),
            "difference": lambda a, b: abs(a - b),
        }
        return {operation: lambda a, b: self._stored(functions[operation](a, b))}

    def composite(self) -> Operations:
        space = {"u8": "srgb", "u16": "rgb16", "f32": "scrgb"}[self.format.sample]

        def over(base: Image, overlay: Image) -> Image:
            under, above = (image.copy(interpretation=space) for image in (base, overlay))
            return self._stored(under.composite2(above, "over", compositing_space=space))

        return {} if self.is_float else {"composite2": over}

    def flatten(self) -> Operations:
        options = {"background": [self.white], "max_alpha": self.white}
        return {"flatten": lambda image: image.flatten(**options)}

    def premultiply(self) -> Operations:
        return {"premultiply": lambda image: self._stored(image.premultiply(max_alpha=self.white))}

    def unpremultiply(self) -> Operations:
        return {
            "unpremultiply": lambda image: self._stored(image.unpremultiply(max_alpha=self.white))
        }

    def histogram(self) -> Operations:
        return {"hist_find": lambda image: image.hist_find()} if self.is_bytes else {}


def operations(case: Case, format: Format) -> Operations:
    """Returns a built-in's forms for images of `format`. There are none if libvips lacks it."""
    method = getattr(_Translator(format, case.size), case.step.filter, None)
    return method(**case.step.arguments) if method else {}
