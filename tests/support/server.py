"""An HTTP server on the loopback interface, for a folder."""

import collections
import http.server
import re
import threading
import urllib.parse

from support import wheels

Request = collections.namedtuple("Request", "path headers size")


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, status, body=b"", headers=()):
        self.server.requests.append(Request(self.path, self.headers, len(body)))
        self.send_response(status)
        for name, value in [("Content-Length", len(body)), *headers]:
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        server = self.server
        path = server.folder / urllib.parse.unquote(self.path.partition("?")[0]).lstrip("/")
        path = path / "index.html" if path.is_dir() else path
        span = re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", ""))
        if server.failures:
            self.answer(server.failures.pop(0))
        elif server.login and self.headers.get("Authorization") != server.login:
            self.answer(401, headers=[("WWW-Authenticate", 'Basic realm="test"')])
        elif not path.is_file():
            self.answer(404)
        elif span and server.has_ranges:
            body = path.read_bytes()
            first = int(span[1]) if span[1] else max(len(body) - int(span[2]), 0)
            last = min(int(span[2]), len(body) - 1) if span[1] and span[2] else len(body) - 1
            self.answer(
                206,
                body[first : last + 1],
                [("Content-Range", f"bytes {first}-{last}/{len(body)}")],
            )
        else:
            kind = "text/html" if path.suffix == ".html" else "application/octet-stream"
            self.answer(200, path.read_bytes(), [("Content-Type", kind)])


class Server(http.server.ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}"
        self.requests, self.failures, self.login, self.has_ranges = [], [], None, True
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, address):
        """wheelfit hangs up on a body that it does not want."""

    def publish(self, attributes=""):
        """Writes a PEP 503 index of the folder's files, and returns its URL."""
        pages = collections.defaultdict(str)
        for path in [*self.folder.glob("*.whl"), *self.folder.glob("*.tar.gz")]:
            link = f"../../{urllib.parse.quote(path.name)}#sha256={wheels.sha256(path)}"
            name = path.name.partition("-")[0].replace("_", "-")
            pages[f"simple/{name}/index.html"] += f'<a href="{link}" {attributes}>{path.name}</a>\n'
        wheels.write_tree(self.folder, pages)
        return f"{self.url}/simple"

    def downloads(self):
        """The names of the wheels that were asked for whole."""
        whole = [each for each in self.requests if "Range" not in each.headers]
        return [urllib.parse.unquote(each.path[1:]) for each in whole if each.path.endswith(".whl")]
