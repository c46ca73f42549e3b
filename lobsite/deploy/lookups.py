"""Looks up the hosts of a file's webhooks, side by side and for a bounded time. Never call it in a transaction."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from datetime import timedelta

import httpx
from django.conf import settings

from lobsite.manifest.problems import Problem, path_of
from webhooks.addresses import RefusedAddress, host_of
from webhooks.resolving import Resolver, checked_addresses

# The sender checks again at each connection, so a name that is slow to answer need not hold a deploy up.
PATIENCE = timedelta(seconds=3)
AT_ONCE = 32


@dataclass
class Findings:
    errors: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def look_up(webhooks: Mapping[str, str], resolve: Resolver) -> Findings:
    """`webhooks` are addresses by form name."""
    hosts = {name: host_of(httpx.URL(url)) for name, url in webhooks.items()}
    pool = ThreadPoolExecutor(AT_ONCE, thread_name_prefix="deploy-lookup")
    allowed = settings.WEBHOOK_ALLOW_NETWORKS
    lookups = {host: pool.submit(checked_addresses, host, allowed, resolve) for host in set(hosts.values())}
    answered, _ = wait(lookups.values(), PATIENCE.total_seconds())
    pool.shutdown(wait=False, cancel_futures=True)

    findings = Findings()
    for name, host in hosts.items():
        path = path_of(("forms", name, "webhook"))
        if lookups[host] not in answered:
            findings.warnings.append(f"{path}: {host} could not be looked up in time; each delivery tries again.")
        elif isinstance(error := lookups[host].exception(), RefusedAddress):
            findings.errors.append(Problem(path, f"{error}; webhooks go to public ones only"))
        elif error:
            findings.warnings.append(f"{path}: {host} does not resolve yet; deliveries fail until it does.")
    return findings
