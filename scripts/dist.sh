#!/usr/bin/env bash
# Fills dist/ with one executable, a wheel and a .deb that need nothing but glibc 2.28.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/portable.sh
version=$(sed -n 's/^project(warptop VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)

make_executable() {
    rm -rf "$work/root"
    DESTDIR=$work/root quietly cmake --install "$work/program"
    forget_toolchain "$work"/root/usr/bin/warptop "$work"/root/usr/lib/*/libwarptop.so."$version"
    cp "$work/root/usr/bin/warptop" dist/warptop
}

make_deb() {
    local root=$work/root architecture
    architecture=$(dpkg --print-architecture)
    cat LICENSE "$notices" >"$root/usr/share/doc/warptop/copyright"
    rm "$root/usr/share/doc/warptop/LICENSE"
    gzip -9n "$root/usr/share/man/man1/warptop.1"
    mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
    install -Dm644 -t "$root/usr/lib/systemd/system" packaging/warptop.service
    install -Dm644 -t "$root/usr/share/warptop" packaging/{alerts.yml,grafana-dashboard.json}
    mkdir "$root/DEBIAN"
    sed "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@SIZE@/$(du -sk "$root" | cut -f1)/" \
        packaging/control >"$root/DEBIAN/control"
    echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
    quietly dpkg-deb --root-owner-group -Zxz --build "$root" "dist/warptop_${version}_$architecture.deb"
}

make_wheel() {
    echo "Building the wheel"
    rm -rf "$work/wheels"
    quietly .venv/bin/python -m build --wheel --no-isolation --outdir "$work/wheels" \
        -Cbuild-dir="$work/wheel" -Ccmake.define.WARPTOP_NOTICES="$notices"
    quietly .venv/bin/python -m wheel unpack --dest "$work/wheels" "$work"/wheels/*.whl
    local unpacked=$work/wheels/warptop-$version
    forget_toolchain "$unpacked"/warptop/{warptop,libwarptop.so} "$unpacked"/*.data/scripts/warptop
    cp "$notices" "$unpacked"/*.dist-info/licenses/
    quietly .venv/bin/python -m wheel pack --dest-dir "$work/wheels" "$unpacked"
    quietly .venv/bin/auditwheel repair --only-plat --plat "manylinux_2_28_$machine" --wheel-dir dist \
        "$work"/wheels/*.whl
}

rm -f dist/warptop*
mkdir -p dist
build_program
make_executable
make_deb
make_wheel
ls -lh dist
