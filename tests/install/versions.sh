#!/usr/bin/env bash
# versions.sh PYTHON [PYTEST'S ARGUMENTS]: install the checkout for that interpreter, and run tests on the installation.
# CC chooses the C compiler. With LOWEST=1, each dependency is at the lowest version that pyproject.toml allows.
# OPTIMIZE=-O0 makes the build quick.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH

"$1" --version
"$1" -m venv "$work/venv"
mkdir "$work/source"
tar -c --exclude '*.so' --exclude '*.egg-info' LICENSE README.md pyproject.toml setup.py src | tar -x -C "$work/source"
sed -i.before "s/\"-O3\"/\"${OPTIMIZE:--O3}\"/" "$work/source/setup.py"
if [ -n "${LOWEST:-}" ]; then
    sed -i.before -E '/^dependencies/,/^test/s/("[A-Za-z][A-Za-z0-9._-]*)>=/\1==/g' "$work/source/pyproject.toml"
fi
"$work/venv/bin/pip" install --quiet --disable-pip-version-check --no-compile "$work/source[test]"
"$work/venv/bin/python" -m pytest -q -p no:cacheprovider "${@:2}"
