"""Serves a directory on the loopback address with nginx and its stock MIME types."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.browser.driver import find_free_port, wait_until_serving

NGINX = shutil.which("nginx", path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"]))
_CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    include /etc/nginx/mime.types;
    default_type application/octet-stream;
    access_log off;
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port};
        root "{root_directory}";
        location = /health {{ return 204; }}
    }}
}}
"""


@contextmanager
def serve_with_nginx(root_directory):
    """Yields the server's URL."""
    port = find_free_port()
    url = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as prefix:
        configuration = Path(prefix, "nginx.conf")
        configuration.write_text(_CONFIGURATION.format(port=port, root_directory=root_directory))
        with subprocess.Popen([NGINX, "-p", prefix, "-c", configuration, "-e", "stderr"]) as server:
            try:
                wait_until_serving(server, f"{url}/health", timeout_seconds=60)
                yield url
            finally:
                server.kill()
