#!/usr/bin/env bash
# Fills dist/ with one executable, a wheel and a .deb that need nothing but glibc 2.28.
# 'scripts/deps.sh dist' fetches the compiler and the libraries' sources.
set -euo pipefail
cd "$(dirname "$0")/.."

sources=$PWD/build/sources
work=$PWD/build/portable
libraries=$work/libraries
notices=$work/THIRD-PARTY-NOTICES
machine=$(uname -m)
version=$(sed -n 's/^project(warptop VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
export CC=$PWD/build/toolchain/bin/$machine-conda-linux-gnu-gcc
export CFLAGS="-O2 -fPIC -ffunction-sections -fdata-sections -ffile-prefix-map=$PWD=."
export CMAKE_PREFIX_PATH=$libraries PATH=$PWD/build/toolchain/bin:$PATH
MAKEFLAGS=-j$(nproc)
CMAKE_BUILD_PARALLEL_LEVEL=$(nproc)
export MAKEFLAGS CMAKE_BUILD_PARALLEL_LEVEL

# For machines that have no description of the user's terminal.
terminals=xterm,xterm-256color,screen,screen-256color,tmux,tmux-256color,linux,vt100,vt220
terminals+=,alacritty,foot,putty,putty-256color,rxvt-256color,st-256color

quietly() {
    "$@" >"$work/step.log" 2>&1 || { tail -40 "$work/step.log" >&2 && return 1; }
}

with_cmake() {
    quietly cmake -S . -B out -DCMAKE_INSTALL_PREFIX="$libraries" -DCMAKE_INSTALL_LIBDIR=lib "$@"
    quietly cmake --build out --target install
}

build_zlib() {
    quietly ./configure --prefix="$libraries" --static
    quietly make install
}

build_jansson() {
    with_cmake -DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF -DJANSSON_WITHOUT_TESTS=ON
}

build_libevent() {
    with_cmake -DEVENT__LIBRARY_TYPE=STATIC \
        -DEVENT__DISABLE_{OPENSSL,THREAD_SUPPORT,DEBUG_MODE,BENCHMARK,TESTS,REGRESS,SAMPLES}=ON
}

build_ncurses() {
    quietly ./configure --prefix="$libraries" --enable-widec --with-termlib --enable-overwrite \
        --without-{debug,cxx,ada,progs,tests,manpages,gpm} --disable-db-install \
        --with-fallbacks="$terminals" --with-default-terminfo-dir=/usr/share/terminfo \
        --with-terminfo-dirs=/etc/terminfo:/lib/terminfo:/usr/share/terminfo:/usr/lib/terminfo
    quietly make -C include install
    quietly make -C ncurses install
}

build_libraries() {
    local name
    for name in zlib jansson libevent ncurses; do
        [ -f "$work/$name/built" ] && continue
        echo "Building $name"
        rm -rf "${work:?}/$name"
        cp -a "$sources/$name"-*/ "$work/$name"
        (
            cd "$work/$name"
            "build_$name"
            touch built
        )
    done
}

write_notices() {
    local file
    for file in jansson/LICENSE libevent/LICENSE ncurses/COPYING zlib/LICENSE; do
        printf '\n==== %s ====\n\n' "$(basename "$sources/${file%/*}"-*/)"
        cat "$work/$file"
    done >"$notices"
}

# conda's compiler points what it links at its own folder.
forget_toolchain() {
    patchelf --remove-rpath "$@"
    strip --strip-unneeded "$@"
}

make_executable() {
    echo "Building warptop"
    quietly cmake -S . -B "$work/program" -DWARPTOP_NOTICES="$notices" \
        -DCMAKE_INSTALL_PREFIX=/usr -DCMAKE_INSTALL_LIBDIR="lib/$machine-linux-gnu"
    quietly cmake --build "$work/program"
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

rm -rf dist
mkdir -p dist "$work"
build_libraries
write_notices
make_executable
make_deb
make_wheel
ls -lh dist
