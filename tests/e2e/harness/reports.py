"""Reports and raw HTTP answers."""

import base64
import http.client
import json
import socket
from dataclasses import dataclass

FAILING = {"drift", "intrusion", "unwatched", "finding", "error"}


class Report(dict):
    """A predicate. `code` is the exit code of the command that printed it, if any."""

    code = None

    @classmethod
    def from_envelope(cls, envelope):
        return cls(statement_of(envelope)["predicate"])

    @property
    def passed(self):
        return self["result"] == "PASSED"

    @property
    def failures(self):
        return [row for row in self["rows"] if row["status"] in FAILING]

    def rows(self, **wanted):
        """The rows with these values, such as status="drift", target=path."""
        return [row for row in self["rows"]
                if all(row.get(key) == str(value) for key, value in wanted.items())]

    def count(self, status):
        return self["counts"].get(status, 0)


def statement_of(envelope):
    return json.loads(base64.b64decode(json.loads(envelope)["payload"]))


@dataclass
class Response:
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def report(self):
        assert self.status == 200, self.body
        return Report.from_envelope(self.body)


def request(path, method, target, body):
    connection = http.client.HTTPConnection("localhost")
    with socket.socket(socket.AF_UNIX) as connection.sock:
        connection.sock.connect(str(path))
        headers = {} if body is None else {"Content-Type": "application/json"}
        connection.request(method, target, json.dumps(body) if isinstance(body, dict) else body,
                           headers)
        answer = connection.getresponse()
        headers = {name.lower(): value for name, value in answer.getheaders()}
        return Response(answer.status, headers, answer.read())
