#!/bin/sh
# make-wheel.sh SOURCE FOLDER builds a wheel from a checkout or a git URL. The wheel includes the
# system libraries that Polyglaze needs, so that it also works on other machines.
set -eu
PATH=$(cd "$(dirname "$0")/.." && pwd)/build/venv/bin:$PATH

plain=$(mktemp -d)
trap 'rm -rf "$plain"' EXIT
pip wheel --no-deps --wheel-dir "$plain" "$1"
auditwheel repair --wheel-dir "$2" "$plain"/*.whl
