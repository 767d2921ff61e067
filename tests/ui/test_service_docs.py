from playwright.sync_api import expect

from tests.service.conftest import model, serve, shop  # noqa: F401


def test_the_docs_load_nothing_from_outside_and_can_try_a_route(browser, shop):  # noqa: F811
    outside = []

    def keep_inside(route):
        if route.request.url.startswith(f"{shop.url}/"):
            route.continue_()
        else:
            outside.append(route.request.url)
            route.abort()

    with browser.new_context() as context:
        context.route("**/*", keep_inside)
        page = context.new_page()
        page.goto(f"{shop.url}/docs")
        page.get_by_text("/recommend", exact=True).click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text('"rank": 10')
    assert outside == []
