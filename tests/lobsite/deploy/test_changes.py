import pytest

from lobsite.deploy.changes import changes_between

MANY = [f"word{number}" for number in range(40)]


@pytest.mark.parametrize(
    ("before", "after", "text"),
    [
        ({"files": True}, {"files": False}, "files changed from true to false"),
        ({"subject": "Hé"}, {}, 'subject removed (it was "Hé")'),
        ({}, {"notify": []}, "notify set to []"),
        (
            {"fields": {"x": {"type": "email", "max_length": 5}}},
            {"fields": {"x": {"type": "email", "max_length": 9}}},
            "fields.x changed from {max_length = 5} to {max_length = 9}",
        ),
        ({"fields": {"x": {}, "y": {}}}, {"fields": {"y": {}, "x": {}}}, "fields put in another order"),
        (
            {"spam": {"block": MANY}},
            {"spam": {"block": [*MANY[:-1], "casino"]}},
            'spam.block gains ["casino"] and loses ["word39"]',
        ),
        ({"spam": {"block": MANY}}, {"spam": {"block": MANY[::-1]}}, "spam.block put in another order"),
        ({"webhook": "https://[2001:db8::1]:8443/s3cret"}, {}, 'webhook removed (it was "https://[2001:db8::1]/…")'),
    ],
)
def test_it_words_a_change_in_one_line(before, after, text):
    changes = changes_between({"a": before}, {"a": after}, closed={}, from_file={"a": before})

    assert [change.text for change in changes] == [f"a: {text}"]
