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
    in_the_background = ["sh", "-c", f"trap '' INT; exec parity ui --port {port}"]  # as a script's `&` starts it
    server = subprocess.Popen(in_the_background, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 90
        while time.monotonic() < deadline and server.poll() is None:
            with suppress(OSError), urlopen(f"{url}/server_info"):
                break
            time.sleep(0.3)
        yield url
    finally:
        server.terminate()
        try:
            server.wait(60)
        finally:
            server.kill()
