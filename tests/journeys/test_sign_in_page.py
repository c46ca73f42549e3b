from tests.support.browser import sign_in
from tests.support.factories import make_user


def test_staff_reach_the_admin_with_their_session(live, page):
    sign_in(page, live, make_user(staff=True))
    page.goto(f"{live.url}/admin/")
    assert "/admin/login" not in page.url
    page.problems.clear()
