"""Runs the product as real processes."""

import os
import socket
import subprocess
import time

from tests.helpers.pango import has_pango
from tests.helpers.services import free_port, program


def wait_for(condition, what, seconds=120):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, f"Gave up waiting for {what}"
        time.sleep(0.1)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Processes:
    def __init__(self, folder, **environment):
        ours = ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "LOB_URL", "REASONBOOK_", "DJANGO_")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        if not has_pango():
            inherited["REASONBOOK_PDF_ENGINE"] = "typst"
        self.environment = {**inherited, "REASONBOOK_HOME": str(folder / "home"), **environment}
        self.folder = folder
        self.started = []

    def _options(self, name, arguments):
        command = [program(name), *map(str, arguments)]
        return {"args": command, "env": self.environment, "cwd": self.folder}

    def run(self, *arguments, fails=False):
        """Run `reasonbook` and return all that it printed."""
        done = subprocess.run(
            **self._options("reasonbook", arguments), capture_output=True, text=True, timeout=600
        )
        output = done.stdout + done.stderr
        assert bool(done.returncode) == fails, output
        assert "Traceback" not in output, output
        return output

    def start(self, name, *arguments):
        self.started.append(subprocess.Popen(**self._options(name, arguments)))
        return self.started[-1]

    def serve(self):
        port = free_port()
        self.start("reasonbook", "serve", "--port", port)
        wait_for(lambda: is_listening(port), "the site")
        return f"http://127.0.0.1:{port}"

    def stop(self):
        for process in self.started:
            process.terminate()
        for process in self.started:
            process.wait(60)
