#!/usr/bin/env bash
# Build the source archive. For each interpreter given, build a wheel from it, and test that wheel with its tests.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONDONTWRITEBYTECODE  # setuptools warns of it

without_warnings() {
    "$@" > "$work/log" 2>&1 || { cat "$work/log"; return 1; }
    ! grep -iE -A5 'warning\b' "$work/log"
}

rm -rf src/*.egg-info  # or setuptools would add the files that it listed last time
without_warnings "$PYTHON" -m build --sdist --outdir "$work"
archive=$(echo "$work"/*.tar.gz)

# With no src/ beside them, the tests can find only the installed package.
mkdir "$work/unpacked"
tar -xzf "$archive" -C "$work/unpacked" --strip-components 1
rm -r "$work/unpacked/src"

mkdir -p dist
cp "$archive" dist
for python in "$@"; do
    "$python" --version
    "$python" -m venv --clear "$work/venv"
    pip=("$work/venv/bin/pip" --disable-pip-version-check)
    without_warnings "${pip[@]}" wheel --verbose --no-deps --wheel-dir "$work" "$archive"
    "${pip[@]}" install --quiet "$(echo "$work"/*.whl)[test]"
    mv "$work"/*.whl dist
    (cd "$work/unpacked" && "$work/venv/bin/python" -m pytest -q -n auto --maxprocesses 4)
done
