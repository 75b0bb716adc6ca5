#!/usr/bin/env bash
# Installs what is missing for one of these:
#   build     warptop itself
#   dev       the simulator, and tests that need no browser, MPI, Ray or server
#   all       every test
#   lint, fuzz, bench, portable    those targets
# Python tools go into .venv, conda-forge's and NVIDIA's into build/, and the rest comes from the system.
set -euo pipefail
cd "$(dirname "$0")/.."
wanted=${1:-all}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif ! { command -v sudo >/dev/null && sudo "$@"; }; then
        echo "This needs root: $*" >&2
        echo "Without root, use the executable or the wheel that 'make dist' builds elsewhere." >&2
        exit 1
    fi
}

apt_install() {
    local missing=() package
    for package in "$@"; do
        dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] && return
    echo "Installing ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

can_build() {
    command -v cmake >/dev/null &&
        printf '#include <%s.h>\n' curses event2/http jansson zlib | cc -E - >/dev/null 2>&1
}

install_for_build() {
    if can_build; then
        return
    elif command -v apt-get >/dev/null; then
        apt_install gcc libc6-dev cmake libncurses-dev libevent-dev libjansson-dev zlib1g-dev
    elif command -v dnf >/dev/null; then
        as_root dnf install -y gcc cmake ncurses-devel libevent-devel jansson-devel zlib-devel
    else
        echo "Please install a C compiler, CMake, and the headers of ncursesw, libevent, jansson and zlib." >&2
        exit 1
    fi
}

# Installing these would start them as services, on every interface. The tests run them from build/.
unpack_servers() {
    local folder=$PWD/build/servers archive
    local packages=(prometheus prometheus-node-exporter openssh-server netdata-core
        netdata-plugins-python)
    [ "$(cat "$folder/unpacked" 2>/dev/null)" = "${packages[*]}" ] && return
    mkdir -p "$folder"
    apt-cache show prometheus >/dev/null 2>&1 || as_root apt-get update -qq
    (cd "$folder" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "${packages[@]}")
    for archive in "$folder"/*.deb; do dpkg-deb -x "$archive" "$folder" && rm "$archive"; done
    echo "${packages[*]}" >"$folder/unpacked"
}

tools_install() {
    if command -v apt-get >/dev/null; then
        apt_install "$@"
    else
        echo "Please see to it that these, as Debian names them, are installed: $*" >&2
    fi
}

# Argument: core or dev, which includes core.
pip_install() {
    local stamp=.venv/installed-$1.txt
    cat requirements-*.txt | cmp -s - "$stamp" && return
    python3 -m venv .venv
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --no-compile \
        -r "requirements-$1.txt"
    cat requirements-*.txt >"$stamp"
}

# Arguments: a release of CUDA, and NVIDIA's wheels with its CUPTI and the headers that those include.
cupti_install() {
    local folder=build/cupti/$1
    shift
    [ "$(cat "$folder/installed.txt" 2>/dev/null)" = "$*" ] && return
    rm -rf "$folder"
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --no-compile --no-deps \
        --root-user-action=ignore --target "$folder" "$@"
    echo "$*" >"$folder/installed.txt"
}

install_for_dev() {
    tools_install libcmocka-dev python3-venv tmux util-linux mount procps iproute2
    pip_install core
    cupti_install 13.5 nvidia-cuda-{cupti,runtime}==13.5.76 nvidia-cuda-crt==13.5.79
}

# The stack reader is tried on each CPython that it knows, and the verdicts on real PyTorch jobs.
install_pythons() {
    local version
    for version in 3.9 3.10 3.11 3.12 3.13 3.14 3.15; do
        conda_install "pythons/$version" "python=$version"
    done
    conda_install pythons/3.14t python-freethreading=3.14
    conda_install torch python=3.13 pytorch-cpu=2.14 numpy
}

# The tracer is held against older CUPTIs, and against the real libcuda, from Debian's non-free.
# That one is only unpacked, as installing it would bring in a driver.
install_real_cuda() {
    local folder=$PWD/build/libcuda
    cupti_install 11.8 nvidia-cuda-cupti-cu11==11.8.87 nvidia-cuda-{runtime,nvcc}-cu11==11.8.89
    cupti_install 12.0 nvidia-cuda-{cupti,runtime}-cu12==12.0.146
    cupti_install 12.9 nvidia-cuda-{cupti,runtime}-cu12==12.9.79
    { [ -d "$folder/usr" ] || ! command -v apt-get >/dev/null; } && return
    apt_apart "$folder" deb non-free download libcuda1
    dpkg-deb -x "$folder"/libcuda1_*.deb "$folder"
}

install_for_tests() {
    install_for_dev
    tools_install openmpi-bin mpich libmpich-dev pkg-config locales zsh fish tcsh man-db time jq \
        chromium fonts-dejavu-core curl openssl openssh-client libwrap0 systemd \
        libopenmpi-dev libdw-dev g++ gfortran rocm-smi pci.ids libdrm-common libdrm-dev
    install_pythons
    if command -v apt-get >/dev/null; then unpack_servers; fi
    install_real_cuda
    pip_install dev
}

# Runs apt-get in a folder with lists of its own, so that the system's sources stay as they are.
# Arguments: the folder, deb or deb-src, the component, and those of apt-get.
apt_apart() {
    local folder=$1 kind=$2 component=$3 uri suite
    shift 3
    # shellcheck disable=SC2016  # apt expands these
    read -r uri suite < <(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
        grep -v -e -updates -e security | head -1)
    mkdir -p "$folder/lists/partial"
    echo "$kind $uri $suite $component" >"$folder/sources.list"
    local apart=(-qq -o "Dir::Etc::SourceList=$folder/sources.list" -o Dir::Etc::SourceParts=/dev/null
        -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder" -o "APT::Sandbox::User=$(id -un)")
    (cd "$folder" && apt-get "${apart[@]}" update && apt-get "${apart[@]}" "$@" >/dev/null)
}

# nvtop is in Debian's contrib component.
install_nvtop() {
    local folder=$PWD/build/nvtop
    { command -v nvtop >/dev/null || [ -x "$folder/usr/bin/nvtop" ]; } && return
    apt_install libdrm2 libdrm-amdgpu1 libncursesw6
    apt_apart "$folder" deb contrib download nvtop
    dpkg-deb -x "$folder"/nvtop_*.deb "$folder"
}

# Arguments: a folder under build/, and the packages for it.
conda_install() {
    local folder=$PWD/build/$1 tool
    shift
    [ "$(cat "$folder/installed.txt" 2>/dev/null)" = "$*" ] && return
    tool=$(command -v micromamba mamba conda | head -1) || true
    if [ -z "$tool" ]; then
        echo "Please install micromamba, mamba or conda, to get $* from conda-forge." >&2
        exit 1
    fi
    rm -rf "$folder"
    "$tool" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@"
    echo "$*" >"$folder/installed.txt"
}

# Debian's sources of the libraries, since its binaries need its own, newer glibc.
install_for_portable() {
    local folder=$PWD/build/sources
    local platform
    platform=linux-$(uname -m | sed s/x86_64/64/)
    conda_install toolchain "gcc_$platform=13" "sysroot_$platform=2.28" patchelf
    apt_install dpkg-dev ncurses-bin
    [ -f "$folder/fetched" ] && return
    apt_apart "$folder" deb-src main source jansson libevent ncurses zlib
    touch "$folder/fetched"
}

install_for_build
case $wanted in
build) ;;
dev) install_for_dev ;;
all) install_for_tests ;;
fuzz) tools_install clang libclang-rt-dev ;;
lint)
    tools_install clang-tidy shellcheck libdrm-dev libdw-dev libmpich-dev pkg-config
    pip_install dev
    conda_install biome biome=2.4
    ;;
bench)
    install_for_tests
    tools_install wrk valgrind
    install_nvtop
    ;;
portable) install_for_portable ;;
*)
    echo "There is no list called '$wanted'; see the top of $0." >&2
    exit 2
    ;;
esac
