import csv
import io
import json
from datetime import UTC, datetime

import openpyxl
import pytest
from openpyxl.utils.escape import unescape

from forms.exports import export, formats, objects, table
from tests.support.factories import make_form, make_submission, make_upload

pytestmark = pytest.mark.django_db

FORMULAS = ["=1+1", "+31 6 1234 5678", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1+1"]
AWKWARD = [
    *FORMULAS,
    "07700900123",
    "{=A1}",
    "https://example.com",
    "<r><t>x</t></r>",
    "<r>&<</r>",
    "a\x07b",
    "_x0041_",
]


def download(form, extension):
    return b"".join(export(form.submissions.all(), extension, "contact").streaming_content)


def csv_rows(form):
    return list(csv.DictReader(io.StringIO(download(form, "csv").decode("utf-8-sig"), newline="")))


def sheets(form):
    return openpyxl.load_workbook(io.BytesIO(download(form, "xlsx"))).worksheets


def test_csv_has_a_column_for_every_field_of_any_row(monkeypatch):
    monkeypatch.setattr(objects, "BATCH", 2)
    form, moment = make_form(), datetime(2026, 10, 13, 16, 20, 38, 5, tzinfo=UTC)
    oldest = make_submission(form, {"id": "7", "data.id": "8", "rare": {"a": [1]}}, created_at=moment)
    make_submission(form, {"topics": ["a", "b"], "commas": ["a, b", "c"], "none": None}, created_at=moment)
    upload = make_upload(make_submission(form, {"이름": '김 "민수",\r\n둘'}, created_at=moment))

    rows = csv_rows(form)

    assert download(form, "csv").startswith(b"\xef\xbb\xbf")
    assert ",".join(rows[0]) == "id,created_at,status,이름,topics,commas,none,data.data.id,data.id,rare,files"
    assert rows[0]["이름"] == '김 "민수",\r\n둘'
    assert rows[0]["files"] == f"cv.pdf http://testserver/uploads/{upload.public_id}/"
    assert (rows[1]["topics"], rows[1]["commas"], rows[1]["none"]) == ("a, b", '["a, b", "c"]', "")
    assert [cell for cell in rows[2].values() if cell] == [
        *(oldest.public_id, "2026-10-13T16:20:38Z", "accepted"),
        *("7", "8", '{"a": [1]}'),
    ]


def test_csv_neutralises_formulas_in_names_and_values():
    form = make_form()
    make_submission(form, {text: text for text in [*FORMULAS, "-12.5", "a=b"]})

    cells = list(csv_rows(form)[0].items())[3:]

    assert cells == [(text, text) for text in [*(f"'{formula}" for formula in FORMULAS), "-12.5", "a=b"]]


def test_xlsx_keeps_every_name_and_value_as_the_text_it_was():
    form = make_form()
    make_submission(form, {text: text for text in AWKWARD})

    header, row = sheets(form)[0].rows

    for cells in (header[3:], row[3:]):
        assert [unescape(cell.value) for cell in cells] == AWKWARD
        assert {cell.data_type for cell in cells} == {"s"}


def test_xlsx_carries_on_past_excels_limits(monkeypatch):
    monkeypatch.setattr(formats, "SHEET_ROWS", 2)
    form = make_form()
    make_submission(form, {"message": "😀" * 20_000})
    make_submission(form, {"message": "x" * 40_000, "name": "Ana"})

    first, second = ([row[3:] for row in sheet.values] for sheet in sheets(form))

    assert first == [("message", "message (part 2)", "name"), ("x" * 32_767, "x" * 7233, "Ana")]
    assert second == [first[0], ("😀" * 16_383, "😀" * 3617, None)]


def test_fields_past_the_column_limit_share_a_column(monkeypatch):
    monkeypatch.setattr(table, "MAX_FIELDS", 1)
    form = make_form()
    make_submission(form, {"a": "1", "b": "2"})

    assert list(csv_rows(form)[0].items())[3:] == [("a", "1"), ("other_fields", '{"b": "2"}')]


def test_json_lines_are_exact():
    form = make_form()
    data = {"z": "=1\u2028\x85\n", "a": [1, 2.5, None, {"b": True}], "이름": "김"}
    submission = make_submission(form, data, "spam", spam_reasons=["Why."], created_at=datetime(2026, 1, 2, tzinfo=UTC))

    [line] = download(form, "jsonl").decode().splitlines()

    assert list(json.loads(line)["data"]) == list(data)
    assert json.loads(line) == {
        "id": submission.public_id,
        "site": form.site.slug,
        "form": "contact",
        "data": data,
        "files": [],
        "status": "spam",
        "spam_reasons": ["Why."],
        "created_at": "2026-01-02T00:00:00Z",
        "accepted_at": None,
    }


def test_an_empty_export_is_a_valid_file():
    form = make_form()

    assert download(form, "csv").decode("utf-8-sig") == '"id","created_at","status"\r\n'
    assert list(sheets(form)[0].values) == [("id", "created_at", "status")]
    assert download(form, "jsonl") == b""
