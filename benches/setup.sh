# What the benchmark commands share. They source this with their own arguments.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export SBFC_BENCH_DIR=${SBFC_BENCH_DIR:-$root/target/peers} PYTHONPATH=$root/benches
export PIP_DISABLE_PIP_VERSION_CHECK=1
python=python3

# Nothing is built for --help, or if SBFC_BIN names the binary to measure.
builds=true
[[ -z ${SBFC_BIN:-} && " $* " != *" --help "* && " $* " != *" -h "* ]] || builds=false
export SBFC_BIN=${SBFC_BIN:-$root/target/release/sbfc}

build() {
    if $builds; then (cd "$root" && cargo build --release --locked --target-dir target "$@"); fi
}

# Makes $python that of an environment with the packages of these requirements files.
install_packages() {
    local venv=$root/target/peers/venv
    [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
    python=$venv/bin/python
    for list in "$@"; do "$python" -m pip install --quiet -r "$root/benches/$list" >&2; done
}

install_wheel() {
    if $builds; then "$python" -m pip install --quiet --force-reinstall --no-deps "$root" >&2; fi
}
