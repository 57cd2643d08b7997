"""Drives the system's Firefox over WebDriver BiDi. Playwright needs commands that the ESR lacks."""

import json
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from websockets.sync.client import connect

from tests.browser.driver import find_free_port, wait_until_serving

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
# With these, it can reach only numeric addresses, such as the test's own server.
_PREFERENCES = 'user_pref("network.dns.disabled", true);\nuser_pref("network.proxy.type", 0);\n'


class FirefoxTab:
    def __init__(self, connection, timeout_seconds):
        self._connection = connection
        self._timeout_seconds = timeout_seconds
        self._command_ids = count(1)
        self.send_command("session.new", capabilities={})
        self.context = self.send_command("browsingContext.getTree")["contexts"][0]["context"]

    def send_command(self, method, **params):
        """No event is subscribed to, so the next message is the command's response."""
        self._connection.send(json.dumps({"id": next(self._command_ids), "method": method, "params": params}))
        response = json.loads(self._connection.recv(self._timeout_seconds))
        if response["type"] != "success":
            raise RuntimeError(f"{method} failed: {response}")
        return response["result"]

    def navigate(self, url):
        self.send_command("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, expression):
        """The value of a JavaScript expression, which must be serializable as JSON."""
        result = self.send_command(
            "script.evaluate",
            expression=f"JSON.stringify(({expression}) ?? null)",
            target={"context": self.context},
            awaitPromise=False,
        )
        if result["type"] != "success":
            raise RuntimeError(f"{expression} threw {result['exceptionDetails']['text']}")
        return json.loads(result["result"]["value"])

    def wait_until(self, expression):
        deadline = time.monotonic() + self._timeout_seconds
        while not self.evaluate(f"Boolean({expression})"):
            if time.monotonic() > deadline:
                text = self.evaluate("document.body.innerText")
                raise TimeoutError(
                    f"{expression} is false after {self._timeout_seconds} s. The page says: {text}"
                )
            time.sleep(0.2)


@contextmanager
def open_firefox(timeout_seconds):
    """Yields the tab of a headless Firefox with a new profile."""
    port = find_free_port()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        Path(profile, "user.js").write_text(_PREFERENCES)
        command = [
            FIREFOX,
            "--headless",
            "--no-remote",
            "--profile",
            profile,
            f"--remote-debugging-port={port}",
        ]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                wait_until_serving(process, f"http://127.0.0.1:{port}/", timeout_seconds)
                with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None) as connection:
                    yield FirefoxTab(connection, timeout_seconds)
            finally:
                process.kill()
