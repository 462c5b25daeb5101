"""Takes docs/dashboard.png: the overview of the bundled synthetic sample.

python -m benchmarks.screenshot
"""

from pathlib import Path

from tests.web.helpers import chromium, running_site, sample

if __name__ == "__main__":
    with running_site() as site, chromium() as browser:
        site.load(sample(), "default")
        # A few later labels, so that there is a live accuracy to show.
        site.load(({"id": r["id"], "label": r["topic"]} for r in sample()[40::40]), "default")
        page = browser.new_page(viewport={"width": 1300, "height": 900})
        page.goto(site.url)
        page.wait_for_selector(".map")
        page.wait_for_timeout(2500)  # one refresh
        page.screenshot(path=Path(__file__).parents[1] / "docs/dashboard.png", full_page=True)
