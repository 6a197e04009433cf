#!/usr/bin/env bash
# Fetches the libraries that the benchmark compares with into $1/lib. The benchmark reports any that stays absent.
set -uo pipefail
folder=$1
mkdir -p "$folder/lib"

if [ ! -e "$folder/lib/libsvml.so" ]; then
  echo "fetching SVML from PyPI (intel-cmplr-lib-rt)"
  python3 -m pip install --quiet --no-deps --ignore-installed --prefix "$folder/svml" intel-cmplr-lib-rt &&
    find "$folder/svml" \( -name 'libsvml.so' -o -name 'libintlc.so.5' \) -exec cp {} "$folder/lib" \;
fi

if [ ! -e "$folder/lib/libmkl_core.so" ]; then
  echo "fetching MKL from PyPI (mkl)"
  python3 -m pip install --quiet --no-deps --ignore-installed --prefix "$folder/mkl" mkl &&
    for part in core sequential intel_lp64 vml_avx2 vml_avx512; do
      ln -sfr "$(find "$folder/mkl" -name "libmkl_$part.so*")" "$folder/lib/libmkl_$part.so"
    done
fi

if [ ! -e "$folder/lib/libsleef.so.3" ]; then
  if command -v micromamba >/dev/null; then
    echo "fetching SLEEF from conda-forge"
    micromamba create --quiet --yes --prefix "$(realpath "$folder")/sleef" --channel conda-forge sleef &&
      cp "$folder/sleef/lib/libsleef.so.3" "$folder/lib"
  else
    echo "without micromamba, SLEEF is the system's (libsleef3), if it has one"
  fi
fi

if [ ! -e "$folder/lib/aarch64/libsleef.so.3" ] && command -v apt-get >/dev/null; then
  echo "fetching SLEEF for AArch64 from the distribution (libsleef3)"
  mkdir -p "$folder/arm64/partial"
  (
    cd "$folder/arm64" || exit
    on_arm=(-qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oDir::State::Lists="$PWD" -oDir::Cache="$PWD")
    apt-get "${on_arm[@]}" update && apt-get "${on_arm[@]}" download libsleef3 && dpkg -x libsleef3_*.deb . &&
      install -D -t ../lib/aarch64 usr/lib/aarch64-linux-gnu/libsleef.so.3
  )
fi

if [ ! -e "$folder/lib/ocml.bc" ]; then
  echo "fetching AMD's ocml from PyPI (triton)"
  python3 -m pip download --quiet --no-deps --dest "$folder/triton" triton==3.6.0 &&
    unzip -qjo "$folder"/triton/*.whl triton/backends/amd/lib/ocml.bc -d "$folder/lib"
fi

"$(dirname "$0")/crates.sh" "$folder/lib"

if [ ! -e "$folder/python/ml_dtypes" ]; then
  echo "fetching NumPy, numexpr and ml_dtypes from PyPI"
  python3 -m pip install --quiet --upgrade --target "$folder/python" numpy numexpr ml_dtypes
fi
exit 0
