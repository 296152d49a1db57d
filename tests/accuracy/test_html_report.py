"""The report, as a browser shows it."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from click.testing import CliRunner

import ge
from ge.accuracy.html_report import write_html
from ge.cli.main import main

from .locating.planting import dump, edit, one_nan
from .locating.test_blame import NET, X

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync --allow-file-access-from-files --window-size=1400,900"
HOSTILE = "</script><img src=x onerror=\"document.title='owned'\"><!-- $data ${x}"

# The report lies in a frame, unchanged, and this page uses it as a person would.
DRIVER = """<!doctype html><iframe src="report.html" width="1350" height="850"></iframe><pre id="seen"></pre>
<script>
onload = () => {
  const page = frames[0].document, find = (selector) => page.querySelector(selector);
  const all = (selector) => [...page.querySelectorAll(selector)];
  const names = () => all("#table td.name").map((cell) => cell.textContent);
  const sortBy = (title) => all("#table th button").find((each) => each.textContent === title).click();
  const filter = (text) => {
    find("#filter").value = text;
    find("#filter").dispatchEvent(new Event("input"));
  };
  // Where a canvas is red: the least and the greatest share of its width.
  const red = (selector) => {
    const { width, height } = find(selector);
    const { data } = find(selector).getContext("2d").getImageData(0, 0, width, height);
    const xs = [];
    for (let i = 0; i < data.length; i += 4) if (data[i] > data[i + 2] + 40) xs.push((i / 4 % width) / width);
    return xs.length ? [xs.reduce((a, b) => Math.min(a, b)), xs.reduce((a, b) => Math.max(a, b))] : null;
  };
  const seen = {};
  try { STEPS } catch (error) { seen.error = String(error); }
  document.getElementById("seen").textContent = JSON.stringify(seen);
};
</script>"""


@pytest.fixture
def browse(tmp_path):
    """Open a result's report, run some JavaScript on it, and give what that put into `seen`."""
    if BROWSER is None:
        pytest.skip("no Chromium")

    def run(result, steps):
        write_html(result, tmp_path / "report.html")
        (driver := tmp_path / "driver.html").write_text(DRIVER.replace("STEPS", steps), encoding="utf-8")
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        command = [BROWSER, *FLAGS.split(), *as_root, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
        page = subprocess.run(
            [*command, driver.as_uri()], capture_output=True, check=True, timeout=180
        ).stdout
        seen = json.loads(html.unescape(re.search(r'<pre id="seen">(.*?)</pre>', page.decode())[1]))
        assert "error" not in seen
        return seen

    return run


def test_the_culprit_comes_first_and_is_marked(browse, tmp_path):
    def right_half(x, rng):
        return np.where(np.arange(20) < 10, x, 99)

    edit(dump(NET, [X], tmp_path / "dump"), "fc", right_half)
    seen = browse(
        ge.locate(NET, tmp_path / "dump", maps=True),
        """seen.text = page.body.innerText; seen.names = names(); seen.detail = find("#detail").innerText;
        seen.plot = red("#plot"); seen.map = red("canvas.map"); seen.histograms = all(".histogram").length;
        all("#table td.name")[0].click(); seen.clicked = find("#detail h2").textContent;""",
    )
    assert seen["text"].startswith("FAILED the fault is in fc")
    assert seen["names"] == ["conv:0", "relu:0", "flat:0", "fc:0", "twice:0", "sum:0"]
    assert "20 of 40 elements (50%) are out of tolerance" in seen["detail"]
    assert seen["plot"][0] < 3.5 / 6 < seen["plot"][1] < 4 / 6
    assert seen["map"] == pytest.approx([0.5, 1], abs=0.05)
    assert (seen["histograms"], seen["clicked"]) == (1, "conv:0")


def test_thousands_of_tensors_sort_and_filter_and_names_stay_text(browse, tmp_path):
    golden = {f"layer{number}": np.ones(4, np.float32) for number in range(4999)} | {HOSTILE: np.ones(4)}
    wrong = {"layer7": 2, "layer4000": 9, "layer40": np.nan, HOSTILE: 3}
    actual = {name: x * wrong.get(name, 1) for name, x in golden.items()}
    seen = browse(
        ge.compare(actual, golden, maps=True),
        """seen.drawn = names().length; seen.count = find("#shown").textContent;
        find("#scroller").scrollTop = 1e6; find("#scroller").dispatchEvent(new Event("scroll"));
        seen.last = names().at(-1);
        sortBy("distance"); seen.worst = names().slice(0, 4);
        sortBy("#"); filter("LAYER400"); seen.filtered = names();
        find("#failing").click(); seen.failing = names();
        filter("script"); find("#table td.name").click(); seen.heading = find("#detail h2").textContent;
        seen.images = all("img").length; seen.title = page.title;""",
    )
    assert (seen["count"], seen["last"]) == ("5,000 of 5,000 tensors", f"{HOSTILE}:0")
    assert seen["drawn"] < 100
    assert seen["worst"] == ["layer40:0", "layer4000:0", f"{HOSTILE}:0", "layer7:0"]
    assert seen["filtered"] == ["layer400:0", *(f"layer400{digit}:0" for digit in range(10))]
    assert seen["failing"] == ["layer4000:0"]
    assert (seen["heading"], seen["images"]) == (f"{HOSTILE}:0", 0)
    assert seen["title"] == f"FAILED: 4 of 5,000 tensors, suspect {HOSTILE}:0"


def test_the_page_is_one_file_that_fetches_nothing(tmp_path):
    write_html(ge.compare({HOSTILE: np.zeros(2)}, {HOSTILE: np.ones(2)}, maps=True), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "default-src 'none'" in page
    assert not re.search(r"https?:|<img|<link|<!--|@import|url\(", page)
    assert page.count("</script>") == 2


def test_both_commands_write_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ge.save(NET, "net.air")
    dump(NET, [X], tmp_path / "golden")
    edit(dump(NET, [X], tmp_path / "dump"), "relu", one_nan)
    for arguments in (["compare", "dump", "golden"], ["locate", "net.air", "dump"]):
        assert CliRunner().invoke(main, [*arguments, "--html", "report.html"]).exit_code == 1
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        rows = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])["rows"]
        (row,) = (each for each in rows if each["marked"])
        assert (row["name"], row["error"]) == ("relu:0", "Infinity")
        assert row["map"]["shades"].replace("0", "") == "9"
