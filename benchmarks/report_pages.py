"""Open reports in headless Chromium with no network, and check that they work and print.

    python benchmarks/report_pages.py [PAGE.html ...] [--out DIR]

Without pages, it writes all four kinds from the demo's files, and a batch with markup in its file names, and times a
gamma report. It needs the Python package playwright, and chromium on the PATH. DIR gets a PNG and a PDF of each page.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import sync_playwright

MARKUP = "=1+1 <img src=x onerror=alert(1)> <b>drum.n42"
PAPER_PX = 703  # A4 less its margins
WIDTH = "(plot) => Math.abs(plot.layout.xaxis.range[1] - plot.layout.xaxis.range[0])"

TIMING = """
import sys, time
from lowcount import gamma, report
answer = gamma.assay(sys.argv[1], sys.argv[2])
for which in "the first, with its imports", "a further one":
    wall, cpu = time.perf_counter(), time.process_time()
    report.write(answer, sys.argv[3])
    print(f"gamma report, {which}: {time.perf_counter() - wall:.2f} s ({time.process_time() - cpu:.2f} s of CPU)")
"""


def demo_pages(folder):
    import lowcount
    from lowcount import gamma, report, tritium

    pages = list(lowcount.demo(folder).reports)
    calibration, spectrum = gamma.Calibration.load(folder / "gamma.cal"), gamma.read(folder / "sample.n42")
    named = [gamma.Spectrum(spectrum.counts, spectrum.live_s, source=name) for name in (MARKUP, *"abcd")]
    tritium.simulate(folder / "source", activity_mbq_ul=3000, frames=2, exposure_s=3600)
    answers = {
        "markup": gamma.assay(named[0], calibration),
        "batch": gamma.assay(named, calibration),
        "gamma-calibration": calibration,
        "tritium-calibration": tritium.calibrate(folder / "source", "tritium"),
    }
    for name, answer in answers.items():
        pages.append(folder / f"{name}.html")
        report.write(answer, pages[-1])
    subprocess.run(
        [sys.executable, "-c", TIMING, folder / "sample.n42", folder / "gamma.cal", folder / "t.html"], check=True
    )
    return pages


def faults(browser, path, out):
    """What is wrong with one page."""
    found = []
    page = browser.new_context(offline=True, viewport={"width": 1000, "height": 900}).new_page()
    page.set_default_timeout(120_000)
    page.on("console", lambda message: message.type in ("error", "warning") and found.append(message.text))
    page.on("pageerror", lambda error: found.append(str(error)))
    page.on("dialog", lambda dialog: (found.append("a name ran as a script"), dialog.dismiss()))
    page.on("request", lambda asked: asked.url.startswith(("file:", "data:", "blob:")) or found.append(asked.url))
    page.goto(path.resolve().as_uri())
    page.wait_for_function("() => [...document.querySelectorAll('.plot')].every((plot) => plot.querySelector('svg'))")
    if page.locator("body b, img:not([src^='data:'])").count():
        found.append("a name became markup")
    if path.stem in ("markup", "batch") and MARKUP not in page.inner_text("body"):
        found.append("the name is not shown as it was given")
    page.screenshot(path=out / f"{path.stem}.png", full_page=True)
    page.pdf(path=out / f"{path.stem}.pdf", format="A4")
    if page.locator(".plot").count() and not zooms(page, page.locator(".plot").first):
        found.append("zoom does not work")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": PAPER_PX, "height": 900})
    if page.evaluate(f"[...document.querySelectorAll('table')].some((table) => table.offsetWidth > {PAPER_PX})"):
        found.append("a table is wider than the paper")
    page.context.close()
    return found


def zooms(page, plot):
    """Whether a drag narrows the first axis, and a double click restores it."""

    def reaches(condition):
        try:
            page.wait_for_function(f"(plot) => ({WIDTH})(plot) {condition}", arg=plot.element_handle(), timeout=10_000)
        except PlaywrightTimeout:
            return False
        return True

    plot.scroll_into_view_if_needed()
    page.wait_for_timeout(1000)  # the plots take their size again after printing
    whole, box = plot.evaluate(WIDTH), plot.locator(".nsewdrag").first.bounding_box()
    start, end = ((box["x"] + share * box["width"], box["y"] + share * box["height"]) for share in (0.3, 0.6))
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()
    if not reaches(f"< {0.5 * whole}"):
        return False
    for _ in range(3):  # on a busy machine, two clicks may arrive too far apart to count as one double click
        page.wait_for_timeout(500)
        page.mouse.dblclick(*start)
        if reaches(f"> {0.9 * whole}"):
            return True
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", nargs="*", type=Path)
    parser.add_argument("--out", type=Path)
    arguments, failed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        out = arguments.out or Path(temporary)
        out.mkdir(parents=True, exist_ok=True)
        pages = arguments.pages or demo_pages(Path(temporary) / "demo")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path in pages:
            found = faults(browser, path, out)
            failed |= bool(found)
            print(f"{path.name:28} {path.stat().st_size / 1e6:.2f} MB  {'; '.join(found) or 'works'}")
    sys.exit(failed)


if __name__ == "__main__":
    main()
