"""A TLS server that speaks HTTP/1.1 as `Site` does, and HTTP/2 as a test scripts it."""

import socket
import time

from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.events import DataReceived, RequestReceived, StreamEnded
from h2.exceptions import ProtocolError

from sites import Request, Site

CLOSE = "close"


def respond(*extra_headers):
    def act(connection, stream_id):
        connection.send_headers(stream_id, [(":status", "200"), ("content-type", "text/html"),
                                            *extra_headers])
        connection.send_data(stream_id, b"<title>Two</title>", end_stream=True)

    return [act]


def reset(code):
    return [lambda connection, stream_id: connection.reset_stream(stream_id, code)]


def go_away(code=0, covers_request=False):
    return [lambda connection, stream_id: connection.close_connection(
        code, last_stream_id=stream_id if covers_request else max(stream_id - 2, 0))]


class Http2Site(Site):
    """`script` maps an HTTP/2 request to a list of the actions above, which may end with CLOSE."""

    def __init__(self, certificate, script, pages=None):
        self.script, context = script, certificate.context()
        context.set_alpn_protocols(["h2", "http/1.1"])
        super().__init__(pages, tls=context)

    def _read(self, client, number):
        if client.selected_alpn_protocol() != "h2":
            return super()._read(client, number)
        try:
            self._speak_http2(client, number)
        except ProtocolError:
            pass  # The client went on after a GOAWAY.
        return None

    def _speak_http2(self, client, number):
        connection = H2Connection(H2Configuration(
            client_side=False, header_encoding="utf-8", validate_outbound_headers=False,
            normalize_outbound_headers=False))
        connection.initiate_connection()
        requests = {}
        while data := client.recv(65536):
            for event in connection.receive_data(data):
                if isinstance(event, RequestReceived):
                    headers = dict(event.headers)
                    requests[event.stream_id] = Request(
                        client.getsockname()[0], number, time.time(), headers[":method"],
                        headers[":path"], "HTTP/2", event.headers)
                elif isinstance(event, DataReceived):
                    requests[event.stream_id].body += event.data
                elif isinstance(event, StreamEnded):
                    self.requests.append(requests[event.stream_id])
                    for action in self.script(requests[event.stream_id]):
                        if action is CLOSE:
                            return self._close_gently(client, connection)
                        action(connection, event.stream_id)
            client.sendall(connection.data_to_send())

    def _close_gently(self, client, connection):
        """Closing with unread bytes would reset the connection, and could lose the last frames."""
        client.sendall(connection.data_to_send())
        client.shutdown(socket.SHUT_WR)
        while client.recv(65536):
            pass
