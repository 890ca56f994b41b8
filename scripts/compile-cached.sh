#!/bin/sh
# A compiler launcher: ccache, made blind to where the sources are. The tests of the packages build
# the library again in other folders, and this hands them the objects of the first build.
# Line numbers are ignored too, so it is not for builds with debug information.
set -eu

# ccache calls this script again, to run the preprocessor.
if [ -n "${CCACHE_PREFIX_CPP:-}" ]; then
    exec "$@" -P
fi

scripts=$(cd "$(dirname "$0")" && pwd)
# ccache splits its prefix at spaces, so that names this script without a folder.
export PATH="$scripts:$PATH" CCACHE_PREFIX_CPP=compile-cached.sh
export CCACHE_DIR="$scripts/../build/ccache" CCACHE_MAXSIZE=500M CCACHE_NODIRECT=1
export CCACHE_SLOPPINESS=locale  # Python changes the C locale for its children.
exec ccache "$@"
