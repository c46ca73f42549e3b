import pytest

from tests.lobsite.intake.posting import post, submit
from tests.support.factories import make_form

FALLBACK = "https://owner.example/done"


@pytest.mark.parametrize(
    ("target", "location"),
    [
        ("/thanks?a=1#top", "https://shop.example/thanks?a=1#top"),
        (" thanks.html ", "https://shop.example/contact/thanks.html"),
        ("//shop.example/감사 합니다", "https://shop.example/%EA%B0%90%EC%82%AC%20%ED%95%A9%EB%8B%88%EB%8B%A4"),
        ("HTTPS://Shop.Example:443/a%20b", "https://shop.example/a%20b"),
        ("https://shop.example//other.example", "https://shop.example//other.example"),
        ("", FALLBACK),
        ("https://other.example/", FALLBACK),
        ("//other.example", FALLBACK),
        ("/\\other.example", FALLBACK),
        ("/\t/other.example", FALLBACK),
        ("https://shop.example@other.example/", FALLBACK),
        ("https://shop.example.other.example/", FALLBACK),
        ("http://shop.example/", FALLBACK),
        ("https://shop.example:8443/", FALLBACK),
        ("javascript:alert(1)", FALLBACK),
        ("/a\r\nSet-Cookie: a=1", FALLBACK),
        ("https://[", FALLBACK),
        pytest.param("/" + "a" * 3000, FALLBACK, id="too long"),
    ],
)
def test_a_posted_target_must_be_on_the_posting_pages_origin(db, target, location):
    response = submit(make_form(redirect=FALLBACK), {"message": "Hi", "_next": target})
    assert (response.status_code, response["Location"]) == (303, location)


def test_with_origins_a_posted_target_must_be_in_them(db):
    form = make_form(redirect=FALLBACK, origins=["https://*.example.org"])
    assert submit(form, {"a": 1, "_redirect": "https://www.example.org/x"})["Location"] == "https://www.example.org/x"
    assert submit(form, {"a": 1, "_redirect": "/x"})["Location"] == FALLBACK


def test_a_page_that_hides_its_origin_cannot_choose_the_target(db):
    form = make_form(redirect=FALLBACK)
    response = submit(form, {"a": 1, "_next": "https://shop.example/"}, page=None, Origin="null")
    assert response["Location"] == FALLBACK


def test_a_script_is_told_the_same_target(form):
    response = post(form, {"a": 1, "_next": "/thanks"}, headers={"Origin": "https://shop.example"})
    assert response.json()["next"] == "https://shop.example/thanks"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}, 303),
        ({"Sec-Fetch-Mode": "navigate", "Accept": "application/json"}, 303),
        ({"Sec-Fetch-Mode": "cors", "Accept": "text/html"}, 200),
        ({"Accept": "application/json, text/html;q=0.9"}, 200),
        ({"Accept": "*/*"}, 200),
        ({}, 200),
    ],
)
def test_only_a_navigation_is_redirected(form, headers, status):
    assert post(form, {"a": 1}, headers=headers).status_code == status


def test_the_thank_you_page_links_back_only_to_a_page_that_posted(form, client):
    location = submit(form, {"a": 1})["Location"]
    assert 'href="https://shop.example/contact/"' in client.get(location).text
    forged = client.get(location[:-4])
    assert ("Thank you" in forged.text, "shop.example" in forged.text) == (True, False)
