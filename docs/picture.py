"""Make the README's picture from a real run: python docs/picture.py 西游记.txt

It needs the `dev` extra, Chromium and a Chinese font. The arguments are those of `mapfold words`.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

with TemporaryDirectory() as folder, sync_playwright() as playwright:
    report = Path(folder, "report.html")
    subprocess.run([sys.executable, "-m", "mapfold", "words", *sys.argv[1:], "-o", report], check=True)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1080, "height": 694}, device_scale_factor=1.5)
    page.goto(report.as_uri())
    page.screenshot(path=Path(__file__).with_name("report.png"))
