from forms.models import Site
from lobsite.deploy.diffs import MAX_COMPARED_LINES, diff_lines


def diff(before, after):
    return [line.text for line in diff_lines(Site(slug="quiet-fox-4821"), before, after, whole_addresses=True)]


def test_it_shows_each_changed_form_under_its_heading():
    before = {"same": {}, "gone": {}, "edited": {"subject": "Old", "files": True}}
    after = {"edited": {"subject": "New", "files": True}, "same": {}}

    assert diff(before, after) == [
        "  [forms.edited]",
        '- subject = "Old"',
        '+ subject = "New"',
        "  files = true",
        "",
        "- [forms.gone]",
    ]


def test_it_leaves_out_a_long_run_of_unchanged_lines():
    words = [f"word{number}" for number in range(50)]

    lines = diff({"a": {"spam": {"block": words}}}, {"a": {"spam": {"block": [*words, "new"]}}})

    assert (lines[0], lines[-2]) == ("  [forms.a]", '+     "new",')
    assert "  ⋯ 48 unchanged lines" in lines


def test_it_shows_a_huge_form_whole_rather_than_compare_it():
    fields = {f"f{number}": {"required": True} for number in range(MAX_COMPARED_LINES // 2)}

    lines = diff({"a": {"fields": fields}}, {"a": {"fields": fields, "files": True}})

    assert {line[0] for line in lines} == {"-", "+"}
    assert "+ files = true" in lines
