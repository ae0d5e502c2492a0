"""mrjob itself, in a folder of its own, so that nothing else can import it by accident."""

import subprocess
import sys
from pathlib import Path

VERSION = "0.7.4"


def install(folder: Path) -> None:
    """mrjob needs distutils, which setuptools supplies, and `pipes`, which Python 3.13 dropped."""
    packages = [f"mrjob=={VERSION}", "setuptools", "standard-pipes; python_version >= '3.13'"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--target", str(folder), *packages], check=True)
    # Python reads no .pth file from PYTHONPATH, so this does what that of setuptools would.
    if sys.version_info >= (3, 12):
        (folder / "sitecustomize.py").write_text("import _distutils_hack\n\n_distutils_hack.add_shim()\n")
