import codecs
import json

import pytest

from forms.decoding.post import MIB
from forms.models import Submission
from tests.lobsite.intake.posting import JSON, MULTIPART, URLENCODED, file_part, multipart, post, refusal, text_part

HI = {"message": "Hi"}
STORED = {
    "repeated name": (URLENCODED, "topic=sales&topic=support&name=Ana", {"topic": ["sales", "support"], "name": "Ana"}),
    "bracketed name": (URLENCODED, "topic%5B%5D=sales", {"topic": ["sales"]}),
    "with and without brackets": (URLENCODED, "t[]=a&x=1&t=b", {"t": ["a", "b"], "x": "1"}),
    "nested name": (URLENCODED, "user[name]=Ana&[]=x", {"user[name]": "Ana", "[]": "x"}),
    "posted order": (URLENCODED, "surname=Kim&a=1&message=Hi", {"surname": "Kim", "a": "1", "message": "Hi"}),
    "line breaks": (URLENCODED, "message=one%0D%0Atwo", {"message": "one\r\ntwo"}),
    "phone number": (URLENCODED, "phone=07700900123", {"phone": "07700900123"}),
    "spaces and signs": (
        URLENCODED,
        "a=+x%2By+&b=1=2;3&c=100%&d&&",
        {"a": " x+y ", "b": "1=2;3", "c": "100%", "d": ""},
    ),
    "unescaped UTF-8": (URLENCODED, "이름=김 😀", {"이름": "김 😀"}),
    "NUL": (URLENCODED, "message=a%00b&%00=1", {"message": "a\ufffdb", "\ufffd": "1"}),
    "invalid reply address": (URLENCODED, "email=bob&message=Hi", {"email": "bob", **HI}),
    "_replyto": (
        URLENCODED,
        "_replyto=ana%40example.com&_next=%2Fthanks&form-name=contact&message=Hi",
        {"_replyto": "ana@example.com", **HI},
    ),
    "_subject and _cc": (URLENCODED, "_subject=one%0Atwo&_cc=x", {"_subject": "one\ntwo", "_cc": "x"}),
    "other services' fields": (
        URLENCODED,
        "access_key=k&altcha=a&g-recaptcha-response=g&h-captcha-response=h&cf-turnstile-response=c&_redirect=r"
        "&_gotcha=&_honey=&_honeypot=&bot-field=&botcheck=&message=Hi",
        HI,
    ),
    "Shift_JIS": (URLENCODED, "_charset_=Shift_JIS&a=%83z", {"a": "ホ"}),
    "Shift_JIS as Windows has it": (URLENCODED, "a=%87%40&_charset_=sjis", {"a": "①"}),
    "EUC-KR as Windows has it": (URLENCODED, "%8Cc=%C7%D1&_charset_=EUC-KR", {"똠": "한"}),
    "GB2312 as GB18030": (URLENCODED, "a=%80%952%826&_charset_=gb2312", {"a": "€𠀀"}),
    "Latin-1": (f"{URLENCODED}; charset=ISO-8859-1", "name=Ren%E9", {"name": "René"}),
    "Latin-1 as windows-1252": (f'{URLENCODED}; Charset="latin1"', "a=%80%92%81", {"a": "€’\x81"}),
    "a page in UTF-16": (URLENCODED, "_charset_=UTF-16LE&a=%C3%A9", {"a": "é"}),
    "_charset_ left empty": (URLENCODED, "_charset_=&a=%C3%A9", {"a": "é"}),
    "type in capitals": (URLENCODED.upper(), "message=Hi", HI),
    "JSON as text": ("text/plain;charset=UTF-8", '{"message":"Hi"}', HI),
    "JSON from curl": (URLENCODED, '{"message":"Hi"}', HI),
    "JSON with no type": ("", '\r\n {"message":"Hi"}', HI),
    "JSON with a BOM": ("text/plain", '\ufeff{"message":"Hi"}', HI),
    "JSON in UTF-16": (JSON, codecs.BOM_UTF16_LE + '{"message":"Hi"}'.encode("utf-16-le"), HI),
    "JSON in Latin-1": (f"{JSON}; charset=iso-8859-1", b'{"a":"\xe9"}', {"a": "é"}),
    "JSON types": (JSON, '{"guests":2,"vegan":true,"botcheck":false,"_gotcha":null}', {"guests": 2, "vegan": True}),
    "JSON nesting": (JSON, '{"z":{"b":[1.5,null],"a":{}},"t[]":["x"]}', {"z": {"b": [1.5, None], "a": {}}, "t": ["x"]}),
    "JSON with a repeated name": (JSON, '{"a":1,"a":2}', {"a": [1, 2]}),
    "JSON that can't be stored": (JSON, r'{"\u0000":["\ud83d","\ud83d\ude00"]}', {"\ufffd": ["\ufffd", "😀"]}),
    "multipart": (MULTIPART, multipart(*map(text_part, "bab", "123")), {"b": ["1", "3"], "a": "2"}),
    "multipart in Shift_JIS": (
        MULTIPART,
        multipart(text_part("名前".encode("cp932"), b"\x83z"), text_part("_charset_", "Shift_JIS")),
        {"名前": "ホ"},
    ),
    "a part with its own charset": (
        MULTIPART,
        multipart(b"Content-Disposition: form-data; name=a\r\nContent-Type: text/plain; charset=latin1\r\n\r\n\xe9"),
        {"a": "é"},
    ),
    "untouched file input": (MULTIPART, multipart(text_part("message", "Hi"), file_part("", b"")), HI),
    "untouched file input from Node": (
        MULTIPART,
        multipart(
            text_part("message", "Hi"),
            b'Content-Disposition: form-data; name="cv"\r\nContent-Type: application/octet-stream\r\n\r\n',
        ),
        HI,
    ),
}

REFUSED = {
    "no body": (URLENCODED, "", 400, "EMPTY", "name attribute"),
    "only controls": (URLENCODED, "_next=/thanks&_gotcha=", 400, "EMPTY", "name attribute"),
    "empty object": (JSON, "{}", 400, "EMPTY", "no fields"),
    "no parts": (MULTIPART, multipart(), 400, "EMPTY", "no fields"),
    "not UTF-8": (URLENCODED, "name=Ren%E9", 400, "MALFORMED", "accept-charset"),
    "a name that is not UTF-8": (MULTIPART, multipart(text_part(b"\xe9", "1")), 400, "MALFORMED", "accept-charset"),
    "JSON that is not UTF-8": (JSON, b'{"a":"\xe9"}', 400, "MALFORMED", "UTF-8"),
    "not Shift_JIS": (URLENCODED, "_charset_=Shift_JIS&a=%83", 400, "MALFORMED", "SHIFT_JIS"),
    "unknown charset": (URLENCODED, "_charset_=klingon&a=1", 400, "MALFORMED", "klingon"),
    "a codec of Python's": (f"{URLENCODED}; charset=rot13", "a=1", 400, "MALFORMED", "rot13"),
    "a codec that is no text": (f"{JSON}; charset=zlib", '{"a":1}', 400, "MALFORMED", "zlib"),
    "broken JSON": (JSON, '{"message":', 400, "MALFORMED", "column 12"),
    "JSON list": (JSON, "[1]", 400, "MALFORMED", "object"),
    "JSON encoded twice": (JSON, json.dumps('{"a":1}'), 400, "MALFORMED", "object"),
    "NaN": (JSON, '{"a":NaN}', 400, "MALFORMED", "number"),
    "endless number": (JSON, '{"a":1e999}', 400, "MALFORMED", "number"),
    "no boundary": ("multipart/form-data", multipart(text_part("a", "1")), 400, "MALFORMED", "FormData"),
    "FormData labelled URL-encoded": (URLENCODED, multipart(text_part("a", "1")), 400, "MALFORMED", "FormData"),
    "FormData labelled JSON": (JSON, multipart(text_part("a", "1")), 400, "MALFORMED", "FormData"),
    "multipart cut short": (MULTIPART, multipart(text_part("a", "123"))[:-10], 400, "MALFORMED", "cut short"),
    "plain text": ("text/plain", "message=Hi\r\n", 415, "UNSUPPORTED_TYPE", 'enctype="text/plain"'),
    "XML": ("text/xml", "<a/>", 415, "UNSUPPORTED_TYPE", "Content-Type"),
    "a file": (MULTIPART, multipart(file_part()), 422, "NO_FILE_UPLOADS", "files"),
}

# Each makes a body of a given size, which is stored at the limit and refused just past it.
LIMITS = {
    "text": (URLENCODED, MIB, lambda size: "a=" + "x" * (size - 1)),
    "escaped text": (URLENCODED, MIB, lambda size: "a=" + "%0A" * (size - 1)),
    "multipart text": (MULTIPART, MIB, lambda size: multipart(text_part("a", "x" * (size - 1)))),
    "JSON text": (JSON, MIB, lambda size: json.dumps({"a": "\n" * (size - 1)})),
    "fields": (URLENCODED, 1000, lambda size: "a=1&" * size),
    "multipart fields": (MULTIPART, 1000, lambda size: multipart(*[text_part("a", "1")] * size)),
    "JSON fields": (JSON, 1000, lambda size: json.dumps(dict.fromkeys(range(size), 1))),
    "nested objects": (JSON, 20, lambda size: '{"a":' * size + "1" + "}" * size),
    "nested lists": (JSON, 20, lambda size: '{"a":' + "[" * (size - 1) + "]" * (size - 1) + "}"),
}


@pytest.mark.parametrize(("content_type", "body", "data"), STORED.values(), ids=STORED)
def test_it_stores_what_was_sent(form, content_type, body, data):
    assert post(form, body, content_type).status_code == 200
    submission = Submission.objects.get()
    # As text, so that order and types count.
    assert (json.dumps(submission.data), submission.status) == (json.dumps(data), "accepted")


@pytest.mark.parametrize(("content_type", "body", "status", "code", "words"), REFUSED.values(), ids=REFUSED)
def test_it_names_the_cause_of_a_refusal(form, content_type, body, status, code, words):
    response = post(form, body, content_type)
    assert refusal(response) == (status, code)
    assert words in response.json()["error"]
    assert not Submission.objects.exists()


@pytest.mark.parametrize(("content_type", "limit", "make"), LIMITS.values(), ids=LIMITS)
def test_it_holds_each_limit_exactly(form, content_type, limit, make):
    assert post(form, make(limit), content_type).status_code == 200
    assert refusal(post(form, make(limit + 1), content_type)) == (413, "TOO_LARGE")


def test_it_refuses_json_too_deep_for_the_parser(form):
    assert refusal(post(form, '{"a":' + "[" * 200_000, JSON)) == (413, "TOO_LARGE")


def test_it_refuses_a_compressed_body(form):
    assert refusal(post(form, b"\x1f\x8b", headers={"Content-Encoding": "gzip"})) == (415, "UNSUPPORTED_TYPE")
