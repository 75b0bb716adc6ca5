#!/usr/bin/env bash
# Fills dist/gpu-kit/, which docs/gpu-kit.md describes.
set -euo pipefail
cd "$(dirname "$0")/.."
kit=dist/gpu-kit

assemble() {
    rm -rf "$kit"
    cmake --install "$1" --component gpu-kit --prefix "$kit" >/dev/null
}

if scripts/deps.sh portable; then
    source scripts/portable.sh
    build_program
    assemble "$work/program"
    forget_toolchain "$kit"/{warptop,gpu_load,gpu_launches,python/warptop/{warptop,libwarptop.so}}
    cat LICENSE "$notices" >"$kit/LICENSE"
else
    echo "Using this system's compiler instead, so the kit may run only on systems like this one." >&2
    make all
    assemble build
    cp LICENSE "$kit"
fi
echo "$kit is ready ($(du -sh "$kit" | cut -f1)). Copy it to a machine with a GPU, and run its 'check'."
