"""Other servers that tests start on loopback: nginx, DNS, proxies, and a certificate authority."""

import ipaddress
import socket
import ssl
import struct
import subprocess
import threading

from fleet import eventually
from sites import free_port, listen, readable


class Certificate:
    """Self-signed, so it is its own authority."""

    def __init__(self, folder, names="IP:127.0.0.1"):
        self.path, self.key = folder / "cert.pem", folder / "key.pem"
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
             "-nodes", "-days", "2", "-subj", "/CN=test", "-addext", f"subjectAltName={names}",
             "-keyout", self.key, "-out", self.path], check=True, capture_output=True)

    def for_nginx(self):
        return f"ssl_certificate {self.path}; ssl_certificate_key {self.key};"

    def context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.path, self.key)
        return context


class Issued(Certificate):
    """Signed by `issuer`, or by itself. It says that the issuer's certificate is at `issuer_url`.

    It is an authority's unless it has `names`.
    """

    def __init__(self, folder, name, issuer=None, issuer_url=None, names=None):
        self.path, self.key = folder / f"{name}.pem", folder / f"{name}.key"
        extensions = [f"basicConstraints=critical,CA:{'false' if names else 'true'}"]
        extensions += [f"subjectAltName={names}"] if names else []
        extensions += [f"authorityInfoAccess=caIssuers;URI:{issuer_url}"] if issuer_url else []
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
             "-nodes", "-days", "2", "-subj", f"/CN={name}", "-config", "/dev/null",
             *(word for extension in extensions for word in ("-addext", extension)),
             *(["-CA", issuer.path, "-CAkey", issuer.key] if issuer else []),
             "-keyout", self.key, "-out", self.path], check=True, capture_output=True)

    def der(self):
        return ssl.PEM_cert_to_DER_cert(self.path.read_text())

    def pkcs7(self):
        return subprocess.check_output(
            ["openssl", "crl2pkcs7", "-nocrl", "-certfile", self.path, "-outform", "DER"])


class Nginx:
    """Serves `root`. `flags` follow each listen directive, and `extra` goes in the server block."""

    def __init__(self, folder, root, hosts=("127.0.0.1",), flags="", extra="", logged=True,
                 port=None):
        self.port, self.log_path = port or free_port(), folder / "access.log"
        self.scheme = "https" if "ssl" in flags else "http"
        listens = "".join(f"listen {host}:{self.port} backlog=4096 {flags};" for host in hosts)
        temporary = "".join(f"{kind}_temp_path {folder};"
                            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid {folder}/nginx.pid;
            events {{ worker_connections 4096; }}
            http {{
                types {{ text/html html; text/css css; image/svg+xml svg; }}
                log_format plain '$server_addr $request_uri $status $connection $server_protocol'
                                 ' $bytes_sent $msec';
                access_log {f"{self.log_path} plain" if logged else "off"};
                {temporary} sendfile on; tcp_nopush on; keepalive_requests 1000000;
                open_file_cache max=10000;
                server {{ {listens} root {root}; {extra} }}
            }}""")
        self.process = subprocess.Popen(
            ["/usr/sbin/nginx", "-c", folder / "nginx.conf", "-e", folder / "error.log"])
        eventually(lambda: accepts(hosts[-1], self.port))

    def url(self, target="/", host="127.0.0.1"):
        return f"{self.scheme}://{host}:{self.port}{target}"

    def log(self):
        """(address, target, status, connection, protocol, bytes, time) of each request."""
        return [line.split() for line in self.log_path.read_text().splitlines()]

    def stop(self):
        self.process.terminate()
        self.process.wait()


def accepts(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


class Silence:
    """Drops connections to `port` of `hosts` without an answer, as its queue of them is full."""

    def __init__(self, hosts, port):
        self.sockets = [socket.create_server((host, port), backlog=0) for host in hosts]
        self.sockets += [socket.create_connection((host, port)) for host in hosts]

    def stop(self):
        for each in self.sockets:
            each.close()


class Dns:
    """`names` maps a name, or "*", to a list of addresses, or to None for no answer at all.

    Of a name that has both kinds, the IPv6 addresses are answered first.
    """

    A, AAAA = 1, 28

    def __init__(self, names):
        self.names, self.asked = names, []
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.socket.getsockname()[1]}"
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        held = {}
        try:
            while True:
                query, sender = self.socket.recvfrom(512)
                name, kind, question = self._read(query)
                self.asked += [name] if kind == self.A else []
                addresses = self.names.get(name, self.names.get("*", []))
                if addresses is None:
                    continue
                replies = held.setdefault(name, {})
                replies[kind] = query[:2] + self._reply(kind, question, addresses), sender
                if len(replies) == 2 or not any(":" in address for address in addresses):
                    for _, reply in sorted(held.pop(name).items(), reverse=True):
                        self.socket.sendto(*reply)
        except OSError:
            return

    def _read(self, query):
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1:at + 1 + query[at]].decode().lower())
            at += query[at] + 1
        return ".".join(labels), int.from_bytes(query[at + 1:at + 3], "big"), query[12:at + 5]

    def _reply(self, kind, question, addresses):
        packed = [ipaddress.ip_address(address).packed for address in addresses]
        answers = [struct.pack("!HHHIH", 0xC00C, kind, 1, 60, len(address)) + address
                   for address in packed if len(address) == {self.A: 4, self.AAAA: 16}.get(kind)]
        head = struct.pack("!HHHHH", 0x8180 if addresses else 0x8183, 1, len(answers), 0, 0)
        return head + question + b"".join(answers)

    def stop(self):
        self.socket.close()


class Tunnel:
    """A proxy for CONNECT and SOCKS5. Whatever host is asked for, it connects to 127.0.0.1."""

    def __init__(self):
        self.asked = []
        self.listener = listen("127.0.0.1", free_port())
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        try:
            while True:
                client, _ = self.listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()
        except OSError:
            return

    def _negotiate(self, client):
        greeting = client.recv(4096)
        if greeting.startswith(b"CONNECT"):
            host, _, port = greeting.split()[1].decode().rpartition(":")
            return host, int(port), b"HTTP/1.1 200 OK\r\n\r\n"
        client.sendall(b"\5\0")
        ask = client.recv(4096)
        host = socket.inet_ntoa(ask[4:8]) if ask[3] == 1 else ask[5:-2].decode()
        return host, int.from_bytes(ask[-2:], "big"), b"\5\0\0\1" + bytes(6)

    def _serve(self, client):
        host, port, success = self._negotiate(client)
        self.asked.append(host)
        with client, socket.create_connection(("127.0.0.1", port)) as server:
            client.sendall(success)
            try:
                while data := (source := readable([client, server])[0]).recv(65536):
                    (server if source is client else client).sendall(data)
            except OSError:
                return

    def stop(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
