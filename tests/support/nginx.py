"""A real nginx that serves a folder's `files/`, and takes PUT there."""

import contextlib
import socket
import subprocess
import time

PROGRAM = "/usr/sbin/nginx"
CONFIGURATION = """daemon off; user root; pid {0}/nginx.pid; error_log {0}/nginx.log; events {{}}
http {{
    access_log off; sendfile on; client_max_body_size 0; client_body_temp_path {0}/nginx-tmp;
    proxy_temp_path {0}/nginx-tmp; fastcgi_temp_path {0}/nginx-tmp;
    uwsgi_temp_path {0}/nginx-tmp; scgi_temp_path {0}/nginx-tmp;
    server {{ listen 127.0.0.1:{1}; root {0}/files; dav_methods PUT; {2} }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def listening(command, port, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.01)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def nginx(folder, directives=""):
    port = free_port()
    (folder / "files").mkdir(exist_ok=True)
    (folder / "nginx.conf").write_text(CONFIGURATION.format(folder, port, directives))
    return listening([PROGRAM, "-e", folder / "nginx.log", "-c", folder / "nginx.conf"], port)
