"""A web server with a cache that fills, and a log that it never empties if it is told to leak."""

import functools
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

visits = []


@functools.lru_cache(maxsize=200)
def render(path):
    return path.encode() * 10_000


def remember(path):
    visits.append(path * 500)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if sys.argv[1] == "leak":
            remember(self.path)
        page = render(self.path)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(page)

    def log_message(self, *args):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
