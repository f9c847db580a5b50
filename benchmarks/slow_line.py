"""Serve a folder as a distant host would: `python -m benchmarks.slow_line FOLDER`.

Files are sent with gzip, and all connections share one line. The limit is in the server, since a
browser's own does not reach its workers.
"""

import gzip
import mimetypes
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

MEGABITS = 20
ROUND_TRIP = 0.02
PIECE = 32_768


class Line:
    """Carries one piece at a time, in the order in which they come."""

    def __init__(self) -> None:
        self._lock, self._free_at = threading.Lock(), 0.0

    def carry(self, size: int) -> None:
        """Wait until so many bytes have crossed."""
        seconds = 8 * size / (MEGABITS * 1e6)
        with self._lock:
            # A sender that wakes a little late has had its next piece in the buffer.
            arrival = self._free_at = max(self._free_at, time.monotonic() - seconds) + seconds
        time.sleep(max(0, arrival - time.monotonic()))


def compressed(path: Path) -> bytes:
    """A file as it is sent."""
    return gzip.compress(path.read_bytes(), 6)


def serve(folder: Path) -> None:
    """Print the address, and serve until stopped."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    files = {f"/{path.relative_to(folder).as_posix()}": compressed(path) for path in paths}
    line = Line()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            time.sleep(ROUND_TRIP)
            if self.path not in files:
                return self.send_error(404)
            body, (kind, _) = files[self.path], mimetypes.guess_type(self.path)
            self.send_response(200)
            self.send_header("Content-Type", kind or "application/octet-stream")
            self.send_header("Content-Encoding", "gzip")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            with suppress(ConnectionError):
                for piece in (body[at : at + PIECE] for at in range(0, len(body), PIECE)):
                    line.carry(len(piece))
                    self.wfile.write(piece)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
