"""openapi/ describes every route and report, and real answers fit it."""

import json
import re
from pathlib import Path

import jsonschema

from harness import CONFIG, Report, homes

CHECKOUT = Path("/opt/checkout")


def closed(schema):
    """The same, but a field that it does not name is a fault."""
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    more = {"additionalProperties": False} if "properties" in schema and "type" in schema else {}
    return {**more, **{key: closed(value) for key, value in schema.items()}}


def load(name):
    return json.loads((CHECKOUT / "openapi" / name).read_text())


API, PREDICATE = closed(load("openapi.json")), closed(load("report.schema.json"))
DESCRIBED = {(method.upper(), path) for path, methods in API["paths"].items() for method in methods}


def validate(value, schema):
    jsonschema.Draft202012Validator({**schema, "components": API["components"]}).validate(value)


class Client:
    def __init__(self, user):
        self.user, self.called, self.kinds = user, set(), set()

    def __call__(self, method, target, body=None, status=200):
        path = target.partition("?")[0]
        operation = API["paths"][path][method.lower()]
        answer = self.user.http(method, target, body)
        assert answer.status == status, answer.body
        if status == 200 and body:
            validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
        described = operation["responses"][str(status) if status == 200 else "4XX"]
        name = described.get("$ref", "").rpartition("/")[2]
        content = API["components"]["responses"].get(name, described)["content"]
        media_type = answer.headers["content-type"].partition(";")[0]
        value = answer.json if "json" in media_type else answer.body.decode()
        validate(value, content[media_type]["schema"])
        if name == "Report":
            self.fits(answer.report)
        self.called.add((method, path))
        return value

    def fits(self, report):
        validate(report, PREDICATE)
        self.kinds.add(report["kind"])


def test_it_has_each_route_of_the_table():
    table = (CHECKOUT / "server/routes.c").read_text()
    assert set(re.findall(r'\{"([A-Z]+)", +"(/[^"]*)",', table)) == DESCRIBED


def test_real_answers_fit(host, app, guarded):
    call, lane = Client(host.owner), {"repository": str(app), "name": "fix"}
    path = Path(call("POST", "/workspaces", lane)["path"])
    host.agent.write(path / "CLAUDE.md")
    call("GET", "/workspaces")
    for action in ("park", "sync", "diff", "accept", "close"):
        call("POST", f"/workspaces/{action}", lane)
    call("POST", "/workspaces/close", lane, status=409)

    host.owner.cli("run", "--hide", "src", "--report", "/tmp/run.json", "--", "true", cwd=app)
    call.fits(Report.from_envelope(Path("/tmp/run.json").read_text()))
    call("POST", "/run", {"report_of": "none"}, status=409)

    host.owner.write(host.home / "exposed", homes.SECRET)
    host.root.run("chown", "agent", app / "README.md")
    call("POST", "/scan?rows=all", {"paths": [str(app)], "skipped": True})
    call("POST", "/apply", {"dry_run": True})
    call("GET", "/witness?full=true&nonce=c2FtcGxlLW5vbmNlLTAx")
    call("GET", "/witness?nonce=short", status=400)
    for target in ("/apply", "/attempt", "/guard", "/key/rotate"):
        call("POST", target)
    for target in ("/guard", "/guard/wait", "/key", "/metrics", f"/explain?path={app}", "/status"):
        call("GET", target)
    call("POST", "/revert")
    call("GET", "/log")
    assert call("GET", "/openapi.json") == load("openapi.json")
    Client(host.stranger)("GET", "/status", status=403)

    assert call.called == DESCRIBED
    assert call.kinds == set(PREDICATE["properties"]["kind"]["enum"])
    jsonschema.validate(json.loads(CONFIG.read_text()), load("declaration.schema.json"))
