"""Headless Chromium, for the report's tests and its benchmark."""

import os
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from side_by_side import on_path

QUIET = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update --disable-dev-shm-usage"""


def open_chromium() -> Any:
    """It keeps the console's and the network's logs."""
    options: Any = webdriver.ChromeOptions()
    options.binary_location = on_path("chromium")
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    for flag in [*QUIET.split(), "--window-size=1300,1000", *as_root]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service(on_path("chromedriver")), options=options)
