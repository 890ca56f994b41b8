#!/bin/sh
# Makes build/venv, with the Python packages that the build, the tests and the linters need.
set -eu
cd "$(dirname "$0")/.."

if ! cmp --silent scripts/requirements.txt build/venv/requirements.txt; then
    python3 -m venv build/venv
    build/venv/bin/pip install --quiet --no-compile --requirement scripts/requirements.txt
    cp scripts/requirements.txt build/venv
fi
