"""Opening a report's page, and reading its charts."""

from pathlib import Path

from tests.support.build import ROOT, case

WRONG_PERIOD = ROOT / "fixtures/examples/wrong-period"
MARKUP = "</script><img src=x onerror=alert(1)> [a](b) | `c` ``` **d** [red]\x1b[2J {{ e }} \u202egnp"
WAIVER = {"reason": "band timing", "from": "2020-01-01", "to": "2026-12-31", "expires": "2099-06-30"}
MIXED = [
    case("canonical"),
    case("band-weekly", waivers=[WAIVER | {"reason": MARKUP + "\n```\n# f", "to": "2021-06-01"}]) | {"name": MARKUP},
    {"name": "broken"},
]
# Every chart that uPlot makes is noted, so that a test can read what was drawn.
_NOTE_CHARTS = """
let made;
window.charts = [];
Object.defineProperty(window, "uPlot", {
  get: () => made,
  set(real) { made = new Proxy(real, { construct: (to, given) => charts[charts.push(new to(...given)) - 1] }); },
});
"""


def open_report(browser, folder="out", **options):
    page = browser.new_page(**options)
    page.problems = []
    page.set_default_timeout(15_000)
    page.on("pageerror", lambda error: page.problems.append(error))
    page.on("console", lambda message: page.problems.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or page.problems.append(request.url))
    page.add_init_script(_NOTE_CHARTS)
    page.goto(Path(folder, "report.html").absolute().as_uri())
    page.wait_for_selector("#count:not(:empty), [data-charts] > *")
    return page


def open_pair(page, name):
    page.fill("#filter", name)
    page.locator("#fleet td > button").get_by_text(name, exact=True).first.click()
    section = page.locator(".opened .pair")
    section.wait_for()
    return section


def charts_in(section):
    """For each chart: its dates, and each line's values by its label."""
    return section.evaluate(
        """section => charts.filter((plot) => section.contains(plot.root)).map(({ data, series }) => ({
            date: data[0].map((time) => new Date(time * 1000).toISOString().slice(0, 10)),
            ...Object.fromEntries(series.slice(1).map(({ label }, index) => [label, data[index + 1]])),
        }))"""
    )


def wrong_holding(**changes):
    """The canonical pair, with a port that holds QQQ for IEF."""
    pair = case("canonical", **changes)
    pair["v04"]["rules"]["else"]["weights"] = {"us:QQQ": 1}
    return pair
