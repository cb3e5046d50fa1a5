"""`trawl serve` and the delay server, each started for one test, and callers for them."""

import http.client
import json
import re
import socket
import subprocess
from dataclasses import dataclass

from fleet import BIN, BUILD, PATIENCE, eventually


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        assert self.headers["Content-Type"] == "application/json"
        return json.loads(self.text)

    @property
    def fault(self):
        return self.status, self.json["error"]


class Call:
    """A request that has been sent. A `body` of None leaves the rest to `socket`."""

    def __init__(self, port, path, body, headers=(), method="POST"):
        body = json.dumps(body) if isinstance(body, dict) else body
        body = body.encode() if isinstance(body, str) else body
        length = {} if body is None else {"Content-Length": len(body)}
        fields = {"Host": f"127.0.0.1:{port}", **length, **dict(headers)}
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.socket.sendall(f"{method} {path} HTTP/1.1\r\n{head}\r\n".encode() + (body or b""))

    def answer(self):
        with self.socket, http.client.HTTPResponse(self.socket) as response:
            response.begin()
            return Answer(response.status, response.headers, response.read().decode())


class Bridge:
    def __init__(self, fleet, *args, place=None, command="serve", port=0, **options):
        place = place or ["--redis", fleet.url]
        listen = ["--listen", f"127.0.0.1:{port}"]
        self.daemon = fleet.spawn([BIN / "trawl", command, *place, *listen, *args], **options)
        self.url, port = eventually(self._announcement).groups()
        self.port = int(port)

    def _announcement(self):
        assert self.daemon.is_running(), self.daemon.log()
        return re.search(r"listening on (http://127.0.0.1:(\d+))\n", self.daemon.log())

    def url_with_token(self):
        """The dashboard's URL as the log gives it, with the token that the server made."""
        return eventually(lambda: re.search(r"http://\S+#token=\w+", self.daemon.log())).group()

    def call(self, *args, **options):
        return Call(self.port, *args, **options)

    def post(self, *args, **options):
        return self.call(*args, **options).answer()

    def get(self, path, **options):
        return self.call(path, None, method="GET", **options).answer()


class DelayServer:
    def __init__(self, *args):
        self.process = subprocess.Popen([BUILD / "tests/tools/delay_server", *map(str, args)],
                                        stdout=subprocess.PIPE)
        self.port = int(self.process.stdout.readline())

    def url(self, target="/", host="127.0.0.1"):
        return f"http://{host}:{self.port}{target}"

    def stop(self):
        self.process.terminate()
        self.process.communicate()
        assert self.process.returncode == 0
