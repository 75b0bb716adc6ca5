"""A model's server, awaiting requests on loopback."""

import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

server = ThreadingHTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler)
Path("pid.0").write_text(str(os.getpid()))
server.serve_forever()  # mark: serve
