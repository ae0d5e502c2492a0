"""Make the README's picture from a real run: python docs/picture.py 西游记.txt

It needs the `dev` extra, Chromium and a Chinese font. Any further arguments go to `mapfold phrases`.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

QUESTION = ["--alias", "悟空=悟空,行者,大圣", "--alias", "八戒=八戒,呆子", "--by-section", "第.{1,5}回"]

with TemporaryDirectory() as folder, sync_playwright() as playwright:
    report = Path(folder, "report.html")
    subprocess.run([sys.executable, "-m", "mapfold", "phrases", *sys.argv[1:], *QUESTION, "-o", report], check=True)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1080, "height": 690}, device_scale_factor=1.5)
    page.goto(report.as_uri())
    page.screenshot(path=Path(__file__).with_name("report.png"))
