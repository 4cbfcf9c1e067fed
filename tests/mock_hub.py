"""A Hugging Face hub on the loopback interface, with one repository."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

REPOSITORY = "lab/model"


class MockHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits, self.refs, self.request_count = {}, {}, 0

    def add_commit(self, files, *refs):
        commit = f"{len(self.commits) + 10:x}" * 40
        self.commits[commit] = files
        self.refs |= dict.fromkeys([commit, *refs], commit)
        return commit


class RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.request_count += 1
        route = urlsplit(self.path).path.partition(REPOSITORY)[2].split("/")[1:] or ["revision", "main"]
        commit = self.server.refs.get(unquote(route[1]))
        if not commit:
            return self.send_body(404, b"", {"X-Error-Code": "RevisionNotFound"})
        files = self.server.commits[commit]
        if route[0] == "revision":
            body = json.dumps({"id": REPOSITORY, "sha": commit}).encode()
        elif route[0] == "tree":
            entries = [
                {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                for name, data in files.items()
            ]
            body = json.dumps(entries).encode()
        else:
            body = files["/".join(route[2:])]
        return self.send_body(200, body, {"X-Repo-Commit": commit, "ETag": hashlib.sha1(body).hexdigest()})

    do_HEAD = do_GET

    def send_body(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
