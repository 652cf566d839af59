"""An HTTP server on the loopback interface, for a folder."""

import collections
import hashlib
import http.server
import os
import re
import ssl
import subprocess
import threading
import urllib.parse

from support import wheels

Request = collections.namedtuple("Request", "path headers size")


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def answer(self, status, body=b"", headers=(), cut_at=None):
        """Returns True, for a script to say that it has answered."""
        sent = body[:cut_at] if self.command != "HEAD" else b""
        self.server.requests.append(Request(self.path, self.headers, len(sent)))
        self.send_response(status)
        for name, value in [("Content-Length", len(body)), *headers]:
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(sent)
        self.close_connection |= len(sent) < len(body)
        return True

    @property
    def first_byte(self):
        return int(re.match(r"bytes=(\d+)", self.headers.get("Range", "bytes=0"))[1])

    def serve(self, cut_at=None):
        server = self.server
        name = urllib.parse.unquote(urllib.parse.urlsplit(self.path).path).lstrip("/")
        path = server.folder / name
        path = path / "index.html" if path.is_dir() else path
        if not path.is_file():
            return self.answer(404)
        size = path.stat().st_size
        stamp = repr((path.stat().st_mtime_ns, size))
        etag = f'"{hashlib.sha256(stamp.encode()).hexdigest()[:12]}"'
        headers = [("ETag", etag)] if server.has_etags else []
        span = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if server.has_etags and self.headers.get("If-None-Match") == etag:
            return self.answer(304, headers=headers)
        if span and server.has_ranges and self.headers.get("If-Range", etag) == etag:
            first, last = int(span[1]), min(int(span[2] or size), size - 1)
            if first >= size:
                return self.answer(416)
            headers.append(("Content-Range", f"bytes {first}-{last}/{size}"))
            with open(path, "rb") as file:
                body = os.pread(file.fileno(), last + 1 - first, first)
            return self.answer(206, body, headers, cut_at)
        kind = "text/html" if path.suffix == ".html" else "application/octet-stream"
        return self.answer(200, path.read_bytes(), [*headers, ("Content-Type", kind)], cut_at)

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        server = self.server
        if server.failures:
            self.answer(server.failures.pop(0))
        elif server.login and self.headers.get("Authorization") != server.login:
            self.answer(401, headers=[("WWW-Authenticate", 'Basic realm="test"')])
        elif not (server.script and server.script(self)):
            self.serve()


class Server(http.server.ThreadingHTTPServer):
    """`script(handler)` may answer a request in its own way. It serves as an HTTP proxy too."""

    request_queue_size = 128

    def __init__(self, folder, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.folder = folder
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.requests, self.failures, self.login, self.script = [], [], None, None
        self.has_ranges = self.has_etags = True
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.socket.close()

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
        """The names of the wheels whose download began. Reading metadata asks for less."""
        starts = (None, f"bytes=0-{(4 << 20) - 1}")
        begun = [each.path for each in self.requests if each.headers.get("Range") in starts]
        return [urllib.parse.unquote(path[1:]) for path in begun if path.endswith(".whl")]

    def sent(self):
        return sum(each.size for each in self.requests)


def make_certificate(path):
    """A private CA that vouches for 127.0.0.1."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-out", path, "-keyout", path.with_suffix(".key")]
    subprocess.run([*command.split(), *names, *files], check=True, capture_output=True)
    return path
