"""A webhook on loopback."""

import http.server
import json
import threading

from harness import PATIENCE, until

SECRET = "T0000-s3cret"


class Receiver:
    """Answers with each of `statuses` in turn, and then with 200. None never answers."""

    def __init__(self, machine, *statuses):
        self.posts, self.types, statuses, closing = [], [], list(statuses), threading.Event()

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(handler):
                body = handler.rfile.read(int(handler.headers["Content-Length"]))
                status = statuses.pop(0) if statuses else 200
                self.types.append(handler.headers["Content-Type"])
                self.posts.append(json.loads(body))
                if status is None:
                    closing.wait(PATIENCE)
                else:
                    handler.send_response(status)
                    handler.end_headers()

            def log_message(handler, *arguments):
                pass

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        for undo in (server.server_close, server.shutdown, closing.set):
            machine.leftovers.callback(undo)
        self.url = f"http://127.0.0.1:{server.server_port}/services/{SECRET}"

    def events(self):
        return [event for post in self.posts for event in post.get("events", [post])]

    def wait_for(self, name):
        return until(lambda: next((e for e in self.events() if e["event"] == name), None))
