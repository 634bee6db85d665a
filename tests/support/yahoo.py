"""A stand-in for Yahoo on loopback, and a session that can reach nothing else."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pandas as pd
import requests


class LoopbackSession(requests.Session):
    def __init__(self, port):
        super().__init__()
        self.port, self.trust_env = port, False

    def request(self, method, url, **options):
        parts = urlsplit(url)
        local = f"http://127.0.0.1:{self.port}{parts.path or '/'}?{parts.query}"
        return super().request(method, local, **{**options, "allow_redirects": False})


def chart(closes, adjusted=True, raw=None, zone="America/New_York"):
    """A reply for a pandas Series of closes, stamped at 09:30."""
    stamps = [int(stamp.timestamp()) for stamp in (closes.index + pd.Timedelta("9h30min")).tz_localize(zone)]
    values = [None if pd.isna(close) else close for close in closes]
    quoted = values if raw is None else list(raw)
    indicators = {"quote": [{"close": quoted}], **({"adjclose": [{"adjclose": values}]} if adjusted else {})}
    meta = {"symbol": closes.name, "exchangeTimezoneName": zone}
    return 200, json.dumps(
        {"chart": {"result": [{"meta": meta, "timestamp": stamps, "indicators": indicators}]}}
    ).encode()


def error(status, description, key="chart"):
    return status, json.dumps({key: {"result": None, "error": {"description": description}}}).encode()


@contextmanager
def serving():
    """Yields the server. Its `replies` map a symbol to (status, body), or to a function that gives them."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path, (status, body) = urlsplit(self.path).path, (200, b"crumb")
            if "/chart/" in path:
                server.asked.append(symbol := unquote(path.rpartition("/")[2]))
                server.query = parse_qs(urlsplit(self.path).query)
                reply = server.replies.get(symbol, (404, b'{"chart":{"error":{"description":"No data found"}}}'))
                status, body = reply() if callable(reply) else reply
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.asked, server.session = {}, [], LoopbackSession(server.server_port)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
