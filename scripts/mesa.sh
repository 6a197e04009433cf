#!/usr/bin/env bash
# Unpacks Mesa's OpenCL driver and its libclc into $1, with a folder `vendors` for OCL_ICD_VENDORS.
# Installing them would remove libclc-22.
set -euo pipefail
folder=$(realpath -m "$1")

depends() { apt-cache depends --important "$1" | sed -n 's/^ *Depends: \([a-z].*\)/\1/p'; }
libclc=$(depends mesa-opencl-icd | grep '^libclc-')
# shellcheck disable=SC2046
"$(dirname "$0")/setup.sh" ocl-icd-libopencl1 $( (depends mesa-opencl-icd; depends "$libclc") | grep -v '^libclc-')
[ ! -e "$folder" ] || exit 0

mkdir -p "$(dirname "$folder")"
work=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT
echo "fetching Mesa"
(cd "$work" && apt-get download -qq mesa-opencl-icd "$libclc")
for package in "$work"/*.deb; do
  dpkg-deb -x "$package" "$work/mesa"
done
mkdir "$work/mesa/vendors"
driver=$(cd "$work/mesa" && echo usr/lib/*/libRusticlOpenCL.so.1)
echo "$folder/$driver" >"$work/mesa/vendors/rusticl.icd"
mv "$work/mesa" "$folder"
