"""`parity ui` in a browser, as a new user meets it."""

import re
import socket
from pathlib import Path

from playwright.sync_api import expect

from tests.support.build import read_report
from tests.support.serving import parity_ui

PATIENCE = 120_000  # milliseconds
EDIT = "In v04.json, set features[1].period to 200 (it is 150)."
CHOOSE_THE_WRONG_PORT = """editor => editor.CodeMirror.setValue(
    editor.CodeMirror.getValue().replace('fixtures/pairs', 'fixtures/examples/wrong-period').replace('1.0e-06', '1e-5')
)"""


def test_a_busy_port_is_refused(parity):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        run = parity("ui", "--port", busy.getsockname()[1])
    assert (run.status, "Choose another with --port" in run.err, Path(".dagster").exists()) == (2, True, False)


def test_a_wrong_port_from_the_launchpad_stays_red_until_it_is_mended(parity, browser):
    def wait_for(text):
        expect(page.get_by_text(text).first).to_be_visible(timeout=PATIENCE)

    def click_and_follow(button):
        page.get_by_role("button", name=re.compile(f"{button}$")).click()
        page.goto(url + page.get_by_role("link", name="View", exact=True).get_attribute("href"))

    def launch():
        page.goto(f"{url}/locations/parity_pipeline.definitions/jobs/check_pairs/playground")
        wait_for("tolerance")
        page.locator(".CodeMirror").first.evaluate(CHOOSE_THE_WRONG_PORT)
        page.wait_for_function("JSON.stringify(localStorage).includes('wrong-period')")
        page.get_by_role("button", name="Launch Run").click()

    parity("init")
    Path("parity.toml").write_text('pairs = ["fixtures/pairs"]')
    with parity_ui() as url:
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(PATIENCE)
        launch()
        wait_for("RUN_FAILURE")
        expect(page.get_by_text(EDIT).last).to_be_in_viewport()
        assert read_report("parity-report")["tolerance"] == 1e-5

        page.goto(f"{url}/assets/parity_report?view=events")
        wait_for("FAIL: 0 of 1 pair passed")
        page.goto(f"{url}/assets/parity_report?view=checks&checkDetail=weights_agree")
        wait_for(EDIT)
        page.get_by_text("[Show Markdown]").first.click()
        page.wait_for_function("document.querySelector('img[alt=chart]')?.naturalWidth > 0")
        page.keyboard.press("Escape")
        click_and_follow("Execute")
        wait_for("these inputs have changed since the latest clipped_targets was made: pairs, tolerance")

        port = Path("fixtures/examples/wrong-period/v04.json")
        port.write_text(port.read_text().replace('"period": 150', '"period": 200'))
        launch()
        wait_for("RUN_SUCCESS")
        page.goto(f"{url}/assets/parity_report")
        wait_for("1 of 1 pair passed, on SYNTHETIC SAMPLE PRICES")
        page.close()
    assert "enabled: false" in Path(".dagster/dagster.yaml").read_text()
