#!/bin/sh
# Checks format, layers and lint.
set -eu
cd "$(dirname "$0")/.."

find bench examples frontends include src tests \( -name '*.[ch]pp' -o -name '*.[ch]' \) \
    -exec clang-format-16 --dry-run --Werror {} +
scripts/check_layers.py

scripts/make-venv.sh
build/venv/bin/ruff format --check .
build/venv/bin/ruff check .
build/venv/bin/mypy

# The standard headers take long to parse, so clang-tidy reads the sources in a unity build's
# batches. Generated sources are left out, and so is nanobind.
cmake --preset sanitize --log-level=warning
run-clang-tidy-22 -p build/sanitize -quiet -j "$(nproc)" '^(?!.*/embedded\.cpp$|.*/nanobind)'
