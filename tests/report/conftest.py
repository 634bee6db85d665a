import pytest


@pytest.fixture
def browser(browser):
    """The shared one, with this test's pages closed afterwards."""
    earlier = set(browser.contexts)
    yield browser
    for context in set(browser.contexts) - earlier:
        context.close()
