"""Finds the Python code in the manual."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]

# This section needs a GPU, with PyTorch, CuPy and JAX.
GPU_SECTION = re.compile(r"^## Tensors on a GPU\n.*?(?=^## )", re.DOTALL | re.MULTILINE)


def run_code_in(text):
    """Returns the names that the code has defined."""
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    return names


def run_page(page):
    return run_code_in(GPU_SECTION.sub("", (ROOT / page).read_text()))


def run_gpu_section(page):
    return run_code_in(GPU_SECTION.search((ROOT / page).read_text())[0])
