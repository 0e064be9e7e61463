"""One tab of headless Chromium, driven through the DevTools protocol on a pipe."""

import base64
import json
import subprocess
import time
from pathlib import Path

from harness import wait_until


class Tab:
    def __init__(self, user):
        self.process = user.spawn(
            "sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh",
            "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
            "--disable-component-update", "--hide-scrollbars", "--remote-debugging-pipe",
            "--user-data-dir=/tmp/chromium", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            env={"HOME": str(user.mkdir(Path("/tmp/chromium")))})
        self.events, self._unread, self._calls, self._session = [], b"", 0, {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        attached = self.call("Target.attachToTarget", targetId=target, flatten=True)
        self._session = {"sessionId": attached["sessionId"]}
        for domain in ("Log", "Network", "Runtime"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params, **self._session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self._receive()).get("id") != self._calls:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            chunk = self.process.stdout.read1()
            assert chunk, "Chromium has ended, or is not installed: ./dev setup watch"
            self._unread += chunk
        message, self._unread = self._unread.split(b"\0", 1)
        return json.loads(message)

    def open(self, address):
        self.call("Page.navigate", url=address)

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def text(self, part):
        return self.evaluate(f"document.getElementById('{part}')?.innerText ?? ''")

    def wait_for(self, part, text):
        def shown():
            time.sleep(0.05)
            return text in self.text(part)
        try:
            wait_until(shown, f"{text!r} in #{part}", seconds=60)
        except AssertionError:
            print(self.evaluate("document.body.innerText"), self.complaints)
            raise

    def _seen(self, method):
        self.evaluate("0")
        return [event["params"] for event in self.events if event.get("method") == method]

    @property
    def requests(self):
        return [each["request"]["url"] for each in self._seen("Network.requestWillBeSent")]

    @property
    def complaints(self):
        """Exceptions, failed requests and whatever the page's policy refused."""
        return self._seen("Runtime.exceptionThrown") + self._seen("Log.entryAdded")

    def look(self, scheme, width, height):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
