import hmac
import re
import time


# body: the raw bytes; request.body in Django, request.get_data() in Flask
# header: request.headers.get("X-Lobsite-Signature")
def verify(body: bytes, header: str | None, secret: str) -> bool:
    parts = re.fullmatch(r"t=([0-9]{1,12}),v1=([0-9a-f]{64})", header or "")
    if not parts or not secret:
        return False
    t, v1 = parts.groups()
    if abs(time.time() - int(t)) > 300:
        return False
    expected = hmac.new(secret.encode(), f"{t}.".encode() + body, "sha256")
    return hmac.compare_digest(expected.hexdigest(), v1)
