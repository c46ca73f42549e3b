"""The installed `lobsite` command, run as an owner runs it: in their own folder, with none of the server's settings."""

import contextlib
import json
import os
import pty
import select
import subprocess

from tests.support.programs import LOBSITE
from tests.support.waiting import PATIENCE_SECONDS, wait_until


class Terminal:
    def __init__(self, home):
        self.home = home
        self.folder = home / "project"
        self.folder.mkdir(parents=True)
        self.file = self.folder / "lobsite.toml"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", "TERM": "xterm"}

    def run(self, *arguments, status=0, input="", **env):
        result = subprocess.run(
            [LOBSITE, *arguments],
            cwd=self.folder,
            env=self.env | env,
            input=input,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert result.returncode == status, result.stdout + result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def converse(self, *arguments, prompt=None, answer=""):
        """On a real terminal. Returns the exit status and all that was shown."""
        ours, theirs = pty.openpty()
        ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        shown = b""
        with subprocess.Popen(
            [LOBSITE, *arguments], cwd=self.folder, env=self.env, start_new_session=True, **ends
        ) as process:
            os.close(theirs)
            # Linux ends a terminal's output with an error.
            with contextlib.suppress(OSError):
                while select.select([ours], [], [], PATIENCE_SECONDS)[0] and (more := os.read(ours, 4096)):
                    shown += more
                    if prompt and prompt.encode() in shown:
                        os.write(ours, f"{answer() if callable(answer) else answer}\n".encode())
                        prompt = None
            os.close(ours)
            return process.wait(PATIENCE_SECONDS), shown.decode()

    @contextlib.contextmanager
    def running(self, *arguments, **env):
        log = self.home / "running.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [LOBSITE, *arguments], cwd=self.folder, env=self.env | env, stdout=output, stderr=output
            )

        def wait_for(text, times=1):
            def is_shown():
                has_ended = process.poll() is not None
                found = log.read_text().count(text) >= times
                assert found or not has_ended, log.read_text()
                return found

            wait_until(is_shown, repr(text))
            return log.read_text()

        process.wait_for = wait_for
        try:
            yield process
        finally:
            process.kill()
            process.wait()
