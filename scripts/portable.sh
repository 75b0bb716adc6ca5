# shellcheck shell=bash
# Builds warptop so that it needs nothing but glibc 2.28. dist.sh and gpu_kit.sh source this, in the
# repository's root. 'scripts/deps.sh portable' fetches the compiler and the libraries' sources.
set -euo pipefail

sources=$PWD/build/sources
work=$PWD/build/portable
libraries=$work/libraries
notices=$work/THIRD-PARTY-NOTICES
machine=$(uname -m)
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

build_program() {
    mkdir -p "$work"
    build_libraries
    write_notices
    echo "Building warptop"
    quietly cmake -S . -B "$work/program" -DWARPTOP_NOTICES="$notices" \
        -DCMAKE_INSTALL_PREFIX=/usr -DCMAKE_INSTALL_LIBDIR="lib/$machine-linux-gnu"
    quietly cmake --build "$work/program"
}
