import os
import re
import signal
import subprocess

import httpx
import psutil

from tests.support.programs import LOBSITE
from tests.support.server import is_alive
from tests.support.waiting import PATIENCE_SECONDS, wait_until


def test_it_gives_the_tour_signs_in_and_leaves_nothing(tmp_path):
    real_installation = {"LOBSITE_DATA_DIR": str(tmp_path / "real"), "LOBSITE_DATABASE_URL": "postgres://127.0.0.1:1/x"}
    env = os.environ | real_installation | {"TMPDIR": str(tmp_path)}
    with psutil.Popen([LOBSITE, "demo"], env=env, stdout=subprocess.PIPE, text=True) as demo:
        try:
            tour = ""
            while "Ctrl-C" not in tour:
                line = demo.stdout.readline()
                assert line, tour
                tour += line
            with httpx.Client(follow_redirects=True, timeout=PATIENCE_SECONDS) as browser:
                sites = browser.get(re.search(r"Sign-in link: (\S+)", tour)[1])
            processes = demo.children(recursive=True)
        finally:
            demo.send_signal(signal.SIGINT)

    assert demo.returncode == 0
    assert tour.count("Signature verified; answered 200") == 2
    for shown in ("Deliveries: 0", "answered 503", "Reply-To: budi@example.com", "May I join?"):
        assert shown in tour
    assert (sites.url.path, "Bakery" in sites.text, "Choir" in sites.text) == ("/sites/", True, True)
    wait_until(lambda: not any(map(is_alive, processes)), "every process to end")
    assert list(tmp_path.iterdir()) == []
