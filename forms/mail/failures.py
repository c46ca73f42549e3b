"""Why a mail was not sent, in plain words, and what that means for trying again."""

import smtplib
import socket
import ssl
from dataclasses import dataclass
from enum import Enum, auto

from forms.mail.wording import one_line

MESSAGE_TOO_BIG = 552
SIGN_IN_REQUIRED = 530


class Scope(Enum):
    # No mail can leave. The server comes back or the operator mends a setting, so even a 5xx is tried again.
    SERVER = auto()
    FOR_NOW = auto()
    FOR_GOOD = auto()


@dataclass(frozen=True)
class Failure:
    scope: Scope
    words: str
    # The server's own reply. It may quote an address or the mail, so it is shown to members and never logged.
    reply: str = ""

    def __str__(self) -> str:
        return f"{self.words} It said: {self.reply}" if self.reply else self.words


INTERRUPTED = Failure(Scope.FOR_NOW, "Lobsite was stopped while it was sending.")
BAD_ADDRESS = Failure(Scope.FOR_GOOD, "Mail can't be sent to that address.")
UNWRITABLE = Failure(Scope.FOR_NOW, "Lobsite could not write this mail.")


def failure_to_open(error: OSError) -> Failure:
    """These are about the operator's server, so they don't repeat its reply to every site."""
    match error:
        case smtplib.SMTPAuthenticationError():
            words = f"The mail server refused Lobsite's user name or password ({error.smtp_code})."
        case smtplib.SMTPResponseException():
            words = f"The mail server turned the connection away ({error.smtp_code})."
        case ssl.SSLCertVerificationError():
            words = "The mail server's certificate is not trusted, or is for another name."
        case ssl.SSLError():
            words = "The mail server does not speak TLS on that port."
        case TimeoutError():
            words = "The mail server did not answer in time."
        case smtplib.SMTPServerDisconnected():
            words = "The mail server hung up."
        case smtplib.SMTPException():
            words = "The mail server does not offer the encryption or the sign-in that Lobsite is set to use."
        case socket.gaierror():
            words = "The mail server's name does not resolve."
        case _:
            words = "The mail server can't be reached."
    return Failure(Scope.SERVER, words)


def failure_to_send(error: OSError) -> Failure:
    match error:
        case smtplib.SMTPRecipientsRefused():
            return _refusal("this address", *next(iter(error.recipients.values())))
        case smtplib.SMTPSenderRefused() if error.smtp_code not in (MESSAGE_TOO_BIG, SIGN_IN_REQUIRED):
            return Failure(Scope.SERVER, f"The mail server refused Lobsite's From address ({error.smtp_code}).")
        case smtplib.SMTPHeloError():
            return failure_to_open(error)
        case smtplib.SMTPResponseException():
            return _refusal("this mail", error.smtp_code, error.smtp_error)
        # It may be this very mail that the server chokes on, so the others don't wait with it.
        case TimeoutError():
            return Failure(Scope.FOR_NOW, "The mail server did not answer in time.")
        case smtplib.SMTPException():
            return Failure(Scope.FOR_NOW, "The mail server hung up.")
        case _:
            return Failure(Scope.SERVER, f"The mail could not be written out: {error.strerror}.")


def _refusal(what: str, code: int, reply: bytes | str) -> Failure:
    if code == SIGN_IN_REQUIRED:
        return Failure(Scope.SERVER, f"The mail server wants Lobsite to sign in or to use TLS ({code}).")
    said = one_line(f"{code} {reply.decode(errors='replace') if isinstance(reply, bytes) else reply}")
    if 500 <= code <= 599:
        return Failure(Scope.FOR_GOOD, f"The mail server refused {what} for good.", said)
    return Failure(Scope.FOR_NOW, f"The mail server refused {what} for now.", said)
