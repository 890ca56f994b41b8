#!/bin/sh
# A compiler launcher: ccache, set up to ignore the location of the sources. The tests of the
# packages build the library again in other folders, and this lets them reuse the objects of the
# first build. Line numbers are ignored too, so do not use it for builds with debug information.
set -eu

# ccache calls this script again, to run the preprocessor.
if [ -n "${CCACHE_PREFIX_CPP:-}" ]; then
    exec "$@" -P
fi

scripts=$(cd "$(dirname "$0")" && pwd)
# ccache splits its prefix at spaces, so name this script without its folder, through PATH.
export PATH="$scripts:$PATH" CCACHE_PREFIX_CPP=compile-cached.sh
export CCACHE_DIR="$scripts/../build/ccache" CCACHE_MAXSIZE=500M CCACHE_NODIRECT=1
export CCACHE_SLOPPINESS=locale  # Python changes the C locale for its children.
exec ccache "$@"
