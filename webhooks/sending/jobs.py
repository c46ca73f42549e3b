"""What passes between the database and the window."""

from dataclasses import dataclass

from webhooks.sending.transport import Outcome


@dataclass(frozen=True)
class Job:
    """One attempt, ready to send."""

    delivery_id: int
    number: int
    endpoint_id: int
    url: str
    headers: dict[str, str]
    body: bytes
    # Why no request could be made. The attempt then fails with this.
    fault: str = ""


@dataclass(frozen=True)
class Result:
    job: Job
    outcome: Outcome
