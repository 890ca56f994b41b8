#!/bin/sh
# Installs the Debian packages that are missing for some groups: build, demo, test, fuzz, lint.
set -eu

packages_of() {
    case $1 in
    build)
        echo g++ cmake ninja-build pkg-config glslang-dev glslang-tools spirv-tools spirv-headers \
            opencl-c-headers libvulkan-dev libgl-dev libegl-dev llvm-22-dev zlib1g-dev libzstd-dev libxml2-dev \
            libjpeg-dev libpng-dev libwebp-dev libgif-dev libavif-dev libheif-dev libjxl-dev \
            libexif-dev libexempi-dev libiptcdata0-dev libtiff-dev \
            libopenexr-dev libopenjp2-7-dev libnetpbm-dev libmagickwand-dev \
            libboost-dev libfmt-dev libxxhash-dev liblcms2-dev libcli11-dev nlohmann-json3-dev libvips-dev
        ;;
    demo) echo lomiri-wallpapers-16.04 ;;
    test)
        echo pocl-opencl-icd ocl-icd-opencl-dev libegl-mesa0 libgl1-mesa-dri libglx-mesa0 libopengl-dev \
            mesa-vulkan-drivers vulkan-validationlayers \
            libgtest-dev libgmock-dev librapidcheck-dev locales \
            mesa-opencl-icd libglfw3-dev qemu-user xvfb xdotool python3 time clang-15 \
            opencl-clhpp-headers piglit clinfo python3-pyopencl python3-opencv gegl \
            libsocl-1.3-0 libhalide14-0-dev oclgrind libglvnd-core-dev \
            python3-dev python3-venv ccache dpkg-dev file git libvips-tools
        ;;
    fuzz) echo clang-22 libclang-rt-22-dev ;;
    lint) echo clang-22 clang-format-16 clang-tidy-22 ;;
    *)
        echo "$0: there is no group '$1'" >&2
        exit 2
        ;;
    esac
}

wanted=
for group in "$@"; do
    wanted="$wanted $(packages_of "$group")"
done

if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Make sure that it has the equivalents of:$wanted" >&2
    exit 0
fi

missing=
for package in $wanted; do
    if ! dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed; then
        missing="$missing $package"
    fi
done
[ -n "$missing" ] || exit 0

as_root=
[ "$(id -u)" -eq 0 ] || as_root=sudo
echo "Installing$missing"
$as_root apt-get update --quiet
# shellcheck disable=SC2086 # The list is meant to be split.
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet --no-install-recommends $missing
