#!/usr/bin/env bash
# Run the property and fuzz tests on a copy of the package built with AddressSanitizer and UBSan (GCC on Linux).
set -euo pipefail
cd "$(dirname "$0")/.."
target=$PWD/build/sanitize
rm -rf "$target"
mkdir -p "$target/source"
cp -r LICENSE README.md pyproject.toml setup.py src "$target/source"
find "$target/source" -name '*.so' -delete

CC=gcc CFLAGS="-g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -fwrapv" \
    "$PYTHON" -m pip install --quiet --disable-pip-version-check --no-deps --target "$target/package" "$target/source"

export PYTHONPATH=$target/package
# Python's own allocator would hide overruns of small objects, and it leaks by design at exit.
export PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1
core=$("$PYTHON" -c 'import importlib.util as util; print(util.find_spec("mapfold").submodule_search_locations[0])')
[ "$core" = "$target/package/mapfold" ]
grep -q __asan_report "$core"/kernels/_core*.so
grep -q __ubsan_handle "$core"/kernels/_core*.so
# The C++ library goes with it, or the sanitizer cannot follow the exceptions of libraries that are loaded later.
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" \
    "$PYTHON" -m pytest -q --capture=sys -m "hypothesis or kernels" "$@"
