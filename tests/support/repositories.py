"""Git repositories, and a forge on the loopback interface that serves them."""

import os
import subprocess

from support import server, wheels

# It resolves nowhere, so only a mirror can reach it.
FORGE = "https://forge.invalid/"


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    variables = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.check_output(command, env=variables, text=True).strip()


def commit(folder, files, *tags, submodules=()):
    """Tags are annotated. A submodule is its path, URL and commit."""
    wheels.write_tree(folder, files)
    git(folder, "-c", "init.defaultBranch=main", "init", "-q")
    for path, url, _ in submodules:
        for key, value in [("path", path), ("url", url)]:
            git(folder, "config", "--file=.gitmodules", f"submodule.{path}.{key}", value)
    git(folder, "add", ".")
    for path, _, pinned in submodules:
        git(folder, "update-index", "--add", "--cacheinfo", f"160000,{pinned},{path}")
    git(folder, "commit", "-q", "--allow-empty", "-m", "change")
    for tag in tags:
        git(folder, "tag", "--force", "-m", tag, tag)
    return git(folder, "rev-parse", "HEAD")


class Handler(server.Handler):
    def do_POST(self):
        self.do_GET()

    def serve(self, cut_at=None):
        path, _, query = self.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        done = subprocess.run(
            ["git", "http-backend"], env=variables, input=sent, capture_output=True
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        headers.pop("Content-Length", None)
        return self.answer(int(headers.pop("Status", "200")[:3]), body, headers.items())


class Forge(server.Server):
    def __init__(self, folder):
        super().__init__(folder)
        self.RequestHandlerClass = Handler
