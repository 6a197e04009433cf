#!/usr/bin/env bash
# Installs what building and testing need and this machine lacks. It knows Debian and Ubuntu.
# Any arguments are more packages.
set -euo pipefail

oldest=19
preferred=22

have() { command -v "$1" >/dev/null; }

have_llvm() {
  [ -n "${LANESMITH_LLVM:-}" ] && return
  for version in $(seq "$oldest" 39); do
    have "clang-$version" && have "llc-$version" && have "ld.lld-$version" && return
  done
  have clang && have llc && have ld.lld && [ "$(clang -dumpversion | cut -d. -f1)" -ge "$oldest" ]
}

have cargo || { echo "Rust is missing: install it from https://rustup.rs" >&2; exit 2; }
for part in fmt:rustfmt clippy:clippy; do
  if ! cargo "${part%:*}" --version >/dev/null 2>&1; then
    echo "installing ${part#*:}"
    rustup component add "${part#*:}"
  fi
done

# MPFR is built from source, which takes m4 and a C compiler.
packages=()
have m4 || packages+=(m4)
have gcc || packages+=(build-essential)
have pkg-config || packages+=(pkg-config)
have g++ || packages+=(g++)
have cmake || packages+=(cmake)
have spirv-val || packages+=(spirv-tools)
# Only LLVM 15 writes a libdevice or an ocml that it can read.
have opt-15 || packages+=(llvm-15)
have qemu-aarch64 || packages+=(qemu-user)
for package in "$@"; do
  dpkg-query -Wf '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || packages+=("$package")
done
if [ ${#packages[@]} -eq 0 ] && have_llvm; then
  exit
fi
have apt-get || { echo "install ${packages[*]}, and clang, llvm and lld $oldest or newer" >&2; exit 2; }

as_root=()
[ "$(id -u)" -eq 0 ] || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
if ! have_llvm; then
  offered=$(apt-cache pkgnames clang- | sed -n 's/^clang-\([0-9][0-9]*\)$/\1/p' | sort -n)
  version=$(grep -x "$preferred" <<<"$offered" || tail -n 1 <<<"$offered")
  if [ "${version:-0}" -lt "$oldest" ]; then
    echo "apt offers no LLVM $oldest or newer: get one from https://apt.llvm.org, or set LANESMITH_LLVM" >&2
    exit 2
  fi
  packages+=("clang-$version" "llvm-$version" "lld-$version")
fi
echo "installing ${packages[*]}"
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
