import pytest

from innersearch import solve


@pytest.fixture
def opened(browser, tmp_path):
    problems, path = [], tmp_path / "walk.html"

    def open_walk(*arguments, search=solve, phone=False, **options):
        device = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
        page = browser.new_context(offline=True, **(device if phone else {})).new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request))
        search(*arguments, html=path, **options)
        page.goto(path.as_uri())
        return page

    yield open_walk
    for context in browser.contexts:
        context.close()
    assert not problems
