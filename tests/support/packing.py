"""Compressed answers for test sites."""

import gzip

from brotli import compress as brotli
from zstandard import compress as zstd

from sites import answer

PACKERS = {"gzip": gzip.compress, "br": brotli, "zstd": zstd}


def labelled(coding, body, **options):
    """An answer that names a Content-Encoding, true or not."""
    return answer(body, headers={"Content-Encoding": coding}, **options)


def packed(coding, body, **options):
    return labelled(coding, PACKERS[coding](body), **options)


def chunked(*chunks, headers=""):
    head = f"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n{headers}\r\n".encode()
    return head + b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in (*chunks, b""))
