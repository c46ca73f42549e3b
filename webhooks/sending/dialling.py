"""Opens connections. The address rules are applied here, to the very addresses that are dialled."""

from collections.abc import Awaitable, Callable, Iterable
from itertools import zip_longest
from typing import Any

import httpcore

# How long one address may keep the next from being tried. The last has the rest of the deadline.
SECONDS_PER_ADDRESS = 2.5

Lookup = Callable[[str], Awaitable[list[str]]]


class Dialler(httpcore.AsyncNetworkBackend):
    """httpcore still knows the connection by its host name, so it verifies and reuses it for that name alone."""

    def __init__(self, look_up: Lookup, network: httpcore.AsyncNetworkBackend) -> None:
        self._look_up, self._network = look_up, network
        self.calls = 0

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        self.calls += 1
        *others, last = _alternating(await self._look_up(host))
        for address in others:
            try:
                return await self._network.connect_tcp(address, port, SECONDS_PER_ADDRESS)
            except httpcore.ConnectError:
                continue
        return await self._network.connect_tcp(last, port)


def _alternating(addresses: list[str]) -> list[str]:
    """IPv4 and IPv6 in turn, so that a broken family can't use up the deadline."""
    preferred = [address for address in addresses if (":" in address) == (":" in addresses[0])]
    other = [address for address in addresses if address not in preferred]
    return [address for pair in zip_longest(preferred, other) for address in pair if address]
