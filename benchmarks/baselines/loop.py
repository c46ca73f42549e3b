"""A bare httpx loop with no database: python -m benchmarks.baselines.loop CA_FILE WIDTH COUNT URL…

Each request in flight has a client of its own, which is many times quicker than one shared pool.
"""

import asyncio
import ssl
import sys

import httpx

DATA = {"name": "Ana Kim", "email": "ana@example.com", "message": "hello " * 33}


async def main(ca_file, width, count, *urls):
    tls, numbers = ssl.create_default_context(cafile=ca_file), iter(range(int(count)))

    async def send(url):
        async with httpx.AsyncClient(verify=tls, trust_env=False, timeout=10) as client:
            for number in numbers:
                (await client.post(url, json={"id": f"sub_{number}", "data": DATA})).raise_for_status()

    await asyncio.gather(*(send(urls[slot % len(urls)]) for slot in range(int(width))))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
