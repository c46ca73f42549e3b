"""The address given to --bind."""

import errno
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from lobsite.server.errors import CannotStart

DEFAULT_BIND = "127.0.0.1:8000"
_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class Bind:
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Bind":
        address = text.strip()
        try:
            parts = urlsplit(f"//:{address}" if address.isdigit() else f"//{address}")
            if parts.port and not parts.path:
                return cls(parts.hostname or "127.0.0.1", parts.port)
        except ValueError:
            pass
        raise CannotStart(f"--bind must be a host and a port, like {DEFAULT_BIND}.")

    @property
    def url(self) -> str:
        host = self._reachable_host
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    @property
    def ip_address(self) -> str:
        return self.host if ":" in self.host else socket.gethostbyname(self.host)

    def check_free(self) -> None:
        """granian sets SO_REUSEPORT, so it would silently share a port with another granian."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            socket.create_server((self.ip_address, self.port), family=family).close()
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise CannotStart(f"port {self.port} is in use. Choose another with --bind.") from error
            raise CannotStart(f"can't listen on {self.host} port {self.port}: {error.strerror}") from error

    def is_listening(self) -> bool:
        try:
            socket.create_connection((self._reachable_host, self.port), timeout=1).close()
        except OSError:
            return False
        return True

    @property
    def _reachable_host(self) -> str:
        return _LOOPBACK_FOR.get(self.host, self.host)
