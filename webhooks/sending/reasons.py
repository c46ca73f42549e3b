"""Why an attempt failed, in words for the owner. None of them quotes the address, which may hold a token."""

import socket
import ssl
from collections.abc import Iterator
from http import HTTPStatus

import httpx

from webhooks.addresses import RefusedAddress
from webhooks.timetable import DEADLINE

NO_ANSWER = f"no answer in {DEADLINE.total_seconds():.0f} s"
INTERRUPTED = "interrupted by a restart of Lobsite; it may have arrived"
UNREADABLE_SECRET = "not sent: the secret can't be decrypted; replace it, or restore the encryption key"
OUR_FAULT = "a fault in Lobsite; its operator's log has more"

_UNTRUSTED = "certificate not trusted: its issuer is unknown, or its chain is incomplete"
# By OpenSSL's X509_V_ERR numbers.
_CERTIFICATE_FAULTS = {
    9: "certificate not valid yet",
    10: "certificate expired",
    18: "certificate is self-signed",
    62: "certificate is for another host",
    64: "certificate is for another host",
}
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


def of_status(status: int) -> str:
    """Empty for a status that counts as delivered."""
    if 200 <= status < 300:
        return ""
    answered = f"answered {status} {_PHRASES.get(status, '')}".strip()
    return f"{answered}; redirects are not followed" if 300 <= status < 400 else answered


def of_error(error: Exception) -> str:
    for cause in _causes(error):
        match cause:
            case RefusedAddress():
                return f"not sent: {cause}"
            case socket.gaierror():
                return "host name not found"
            case ssl.SSLCertVerificationError():
                return _CERTIFICATE_FAULTS.get(cause.verify_code, _UNTRUSTED)
            case ConnectionRefusedError():
                return "connection refused"
            case ssl.SSLError() if isinstance(error, httpx.ConnectError):
                return "TLS handshake failed; check that this port speaks https"
    if isinstance(error, TimeoutError):
        return NO_ANSWER
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        return "could not connect"
    if isinstance(error, httpx.RemoteProtocolError) and "disconnected" not in str(error):
        return "the answer was not valid HTTP"
    return "connection closed before an answer"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
