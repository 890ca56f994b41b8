#!/usr/bin/env bash
# Sharpens a photograph into build/demo.jpg, and says where that ran and how long it took.
# PHOTO names the photograph; BUILD_DIR names another build folder.
set -euo pipefail

build_dir=${BUILD_DIR:-$(cd "$(dirname "$0")/.." && pwd)/build}
result=$build_dir/demo.jpg
steps=(unsharp sigma=2 amount=0.8 exposure stops=0.3 saturation amount=1.2)

dandelions=(/usr/share/backgrounds/seeding_*.jpg)
photo=${PHOTO:-${dandelions[0]}}
if [[ -z ${PHOTO:-} && ! -e $photo ]]; then
    echo "The demo's photograph is missing: install lomiri-wallpapers-16.04, or set PHOTO." >&2
    exit 1
fi

echo "polyglaze run $photo $result --explain ${steps[*]}"
start=${EPOCHREALTIME/[.,]/}
"$build_dir/bin/polyglaze" run --explain -- "$photo" "$result" "${steps[@]}" 2>&1
milliseconds=$(((${EPOCHREALTIME/[.,]/} - start) / 1000))
echo "Wrote $result in $milliseconds ms. Compiled programs are cached for the next run."
