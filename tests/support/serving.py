"""`parity ui`, on a free port."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.request import urlopen


@contextmanager
def parity_ui():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen(
        ["parity", "ui", "--port", str(port)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 90
        while time.monotonic() < deadline and server.poll() is None:
            with suppress(OSError), urlopen(f"{url}/server_info"):
                break
            time.sleep(0.3)
        yield url
    finally:
        server.terminate()
        server.wait(60)
