#!/bin/sh
# Checks format, layers and lint.
set -eu
cd "$(dirname "$0")/.."

find bench examples frontends include src tests \( -name '*.[ch]pp' -o -name '*.h' \) \
    -exec clang-format-16 --dry-run --Werror {} +
scripts/check_layers.py

if [ ! -x build/venv/bin/mypy ]; then
    python3 -m venv build/venv
    build/venv/bin/pip install --quiet ruff==0.14.0 mypy==1.18.2 numpy==2.2.6
fi
build/venv/bin/ruff format --check bench scripts tests
build/venv/bin/ruff check bench scripts tests
build/venv/bin/mypy

# The standard headers take long to parse, so clang-tidy reads the sources in a unity build's
# batches. What the build generates for itself is left out.
cmake --preset sanitize --log-level=warning
run-clang-tidy-22 -p build/sanitize -quiet -j "$(nproc)" '^(?!.*/embedded\.cpp$)'
