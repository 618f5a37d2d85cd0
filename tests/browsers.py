"""What the browser tests share beside their fixtures, which are in `web/conftest.py`."""

from axe_playwright_python.sync_playwright import Axe
from marionette_driver import By, Wait
from marionette_driver.errors import NoSuchElementException, StaleElementException

PATIENCE = 30  # seconds, for a busy machine


def accessibility_faults(page):
    """The serious and critical faults that axe-core finds on a Playwright page as it stands."""
    return [
        f"{fault['id']}: {node['html']} {node['failureSummary']}"
        for fault in Axe().run(page).response["violations"]
        for node in fault["nodes"]
        if node["impact"] in ("serious", "critical")
    ]


class Firefox:
    """A tab of the stock Firefox, which Playwright cannot drive. Elements are found by CSS.

    `driver` is Mozilla's Marionette client, for whatever these few methods lack.
    """

    def __init__(self, driver):
        self.driver = driver

    def goto(self, url):
        self.driver.navigate(url)

    def evaluate(self, expression):
        """The value of a JavaScript expression in the page. A promise is awaited."""
        return self.driver.execute_script(f"return {expression}", sandbox=None)

    def until(self, condition):
        """Wait for `condition()` to give something true, and return that."""
        passing = NoSuchElementException, StaleElementException
        return Wait(self.driver, PATIENCE, ignored_exceptions=passing).until(lambda _: condition())

    def find(self, selector):
        """Wait for a visible match. It has `click()`, `send_keys()`, `clear()` and `text`."""
        return self.until(lambda: self._visible(selector))[0]

    def texts(self, selector):
        """The text of each match that is visible now."""
        return [element.text for element in self._visible(selector)]

    def _visible(self, selector):
        found = self.driver.find_elements(By.CSS_SELECTOR, selector)
        return [element for element in found if element.is_displayed()]
