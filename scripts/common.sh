# shellcheck shell=bash
# Sourced by every script: stops at the first error, moves to the project's root, and finds the tools.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Outside the checkout, so that a fresh clone finds them again.
tools="${SAMEDIFF_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/samediff-tools}"
# Our wasm-bindgen comes first because its version must be exact. conda's Rust is only for WASM.
export PATH="$tools/bin:$PATH:$tools/linters/bin:$tools/conda/bin"

has() { command -v "$1" >/dev/null; }

has_wasm_target() { [[ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ]]; }

step() { printf '\n== %s\n' "$*" >&2; }

fail() {
  echo "error: $*" >&2
  exit 1
}
