"""A web server for tests: its pages are data, and it keeps every request that it gets."""

import bisect
import http
import os
import random
import selectors
import socket
import struct
import threading
import time
from dataclasses import dataclass, field

SO_TIMESTAMPNS = 35
JITTER_S = int(os.environ.get("TRAWL_JITTER_MS", 0)) / 1000


@dataclass
class Request:
    host: str  # the address that it came to
    connection: int
    began: float  # when the kernel got its first bytes
    method: str = ""
    target: str = ""
    version: str = ""
    headers: list = field(default_factory=list)
    body: bytes = b""
    ended: float = None  # just before the answer was sent
    socket: object = None
    was_left_unread: bool = False  # the kernel then gives the time of leaving as `began`

    def header(self, name):
        return next((value for key, value in self.headers if key.lower() == name.lower()), None)

    def host_name(self):
        return self.header("Host").rpartition(":")[0]

    def client_has_left(self):
        try:
            return self.socket.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT) == b""
        except BlockingIOError:
            return False
        except OSError:
            return True


def answer(body=b"", status=200, headers=(), type="text/html"):
    body = body.encode() if isinstance(body, str) else body
    pairs = list(headers.items() if isinstance(headers, dict) else headers)
    pairs += [("Content-Type", type)] if type else []
    head = f"HTTP/1.1 {status} {http.HTTPStatus(status).phrase}\r\n"
    head += "".join(f"{name}: {value}\r\n" for name, value in pairs)
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode("latin-1") + body


def page(title="", *links):
    return answer(f"<title>{title}</title>" + "".join(f'<a href="{to}">x</a>' for to in links))


def redirect(to, status=302, **headers):
    return answer(status=status, headers={"Location": to, **headers})


def robots(text):
    return answer(text, type="text/plain")


def in_turn(*answers):
    """Gives each answer once, and then the last for ever."""
    rest = list(answers)
    return lambda request: rest.pop(0) if len(rest) > 1 else rest[0]


def hang_up(request):
    return iter(())


def stall(request):
    while not request.client_has_left():
        time.sleep(0.01)
    return iter(())


class Gate:
    """An answer that is held back until the test opens the gate, or the client leaves."""

    def __init__(self, then):
        self.then = then
        self.opened = threading.Event()

    def __call__(self, request):
        while not self.opened.wait(0.01):
            if request.client_has_left():
                return hang_up
        return self.then

    def open(self):
        self.opened.set()


def tree(count, fanout=10):
    """A site of `count` pages, /p/0 leading to all."""

    def serve(request):
        if not request.target.startswith("/p/"):
            return None
        n = int(request.target[3:])
        children = range(n * fanout + 1, min(n * fanout + fanout + 1, count))
        return page(f"Page {n}", "/p/0", *(f"/p/{child}" for child in children))

    return serve


class Site:
    """`pages` maps a target to its answer; the key "*" stands for all others.

    An answer is bytes, an iterator of bytes after which the connection closes, None for a 404, or
    a function from the request to an answer.
    """

    def __init__(self, pages=None, hosts=("127.0.0.1",), tls=None, port=0):
        self.pages = pages if pages is not None else {}
        self.hosts = list(hosts)
        self.requests = []
        self.tls = tls
        self.port = port
        self.sockets = []
        self.start()

    def start(self):
        listeners = []
        for host in self.hosts:
            listeners.append(listen(host, self.port or free_port()))
            self.port = listeners[-1].getsockname()[1]
        self.sockets += listeners
        for listener in listeners:
            threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def stop(self):
        for each in self.sockets:
            try:
                each.shutdown(socket.SHUT_RDWR)
            except OSError:
                pass
            each.close()
        self.sockets = []

    def url(self, target="/", host=None):
        return f"{'https' if self.tls else 'http'}://{host or self.hosts[0]}:{self.port}{target}"

    def got(self, target=None, host=None):
        """The requests for one target, or else for all but robots.txt."""
        return [
            r for r in list(self.requests)
            if (r.target == target if target else r.target != "/robots.txt")
            and host in (None, r.host)
        ]

    def targets(self):
        return [request.target for request in self.got()]

    def _accept(self, listener):
        while True:
            try:
                client, _ = listener.accept()
            except OSError:
                return
            self.sockets.append(client)
            threading.Thread(target=self._serve, args=(client, len(self.sockets)),
                             daemon=True).start()

    def _serve(self, client, number):
        try:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self.tls:
                client = self.tls.wrap_socket(client, server_side=True)
            while (request := self._read(client, number)) and self._respond(client, request):
                pass
        except OSError:
            pass
        finally:
            client.close()

    def _read(self, client, number):
        if self.tls:
            data, began = client.recv(65536), time.time()
        else:
            data, extra, _, _ = client.recvmsg(65536, 64)
            seconds, nanoseconds = struct.unpack("qq", extra[0][2]) if extra else (time.time(), 0)
            began = seconds + nanoseconds / 1e9
        while data and b"\r\n\r\n" not in data:
            data = (more := client.recv(65536)) and data + more
        if not data:
            return None
        head, _, body = data.partition(b"\r\n\r\n")
        first, *lines = head.decode("latin-1").split("\r\n")
        request = Request(client.getsockname()[0], number, began, *first.split(" ", 2))
        request.headers = [(name, value.strip())
                           for name, _, value in (line.partition(":") for line in lines)]
        while len(body) < int(request.header("Content-Length") or 0):
            if not (more := client.recv(65536)):
                return None
            body += more
        request.body, request.socket = body, client
        request.was_left_unread = not self.tls and request.client_has_left()
        self.requests.append(request)
        return request

    def _respond(self, client, request):
        if JITTER_S:
            time.sleep(JITTER_S * random.random() ** 12)
        reply = self.pages.get(request.target, self.pages.get("*"))
        while callable(reply):
            reply = reply(request)
        reply = answer("no such page", 404) if reply is None else reply
        # When a client gave up is not known, so that request counts as never having overlapped.
        request.ended = request.began if not self.tls and request.client_has_left() else time.time()
        if not isinstance(reply, bytes):
            for piece in reply:
                client.sendall(piece)
            return False
        client.sendall(reply.partition(b"\r\n\r\n")[0] + b"\r\n\r\n"
                       if request.method == "HEAD" else reply)
        return request.version == "HTTP/1.1"


def listen(host, port):
    listener = socket.create_server((host, port), backlog=4096)
    listener.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
    return listener


def readable(files, seconds=None):
    """Those that can be read within the time. select() would refuse a descriptor past 1023."""
    with selectors.PollSelector() as selector:
        for file in files:
            selector.register(file, selectors.EVENT_READ)
        return [key.fileobj for key, _ in selector.select(seconds)]


_claims = []


def free_port():
    """A port that is free on all of loopback, and stays this process's to use or to leave closed.

    It lies below those that the kernel hands out, and other test processes see the claim on it.
    """
    for port in range(20000 + len(_claims), 32000):
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0trawl-test-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
            continue
        _claims.append(claim)
        return port
    raise RuntimeError("no port is free")


def most_at_once(requests):
    events = [(r.began, 1) for r in requests] + [(r.ended or float("inf"), -1) for r in requests]
    level = most = 0
    for _, change in sorted(events):
        level += change
        most = max(most, level)
    return most


def most_in_a_second(requests):
    starts = sorted(request.began for request in requests if not request.was_left_unread)
    return max(bisect.bisect_left(starts, at + 1 - 1e-6) - n for n, at in enumerate(starts))


def gaps(requests):
    starts = sorted(request.began for request in requests if not request.was_left_unread)
    return [later - earlier for earlier, later in zip(starts, starts[1:])]
