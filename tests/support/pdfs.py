"""Small PDFs for tests, written from scratch in the fonts that every reader has."""

import hashlib
import struct
import zlib

FONTS = {"regular": "Helvetica", "bold": "Helvetica-Bold", "mono": "Courier"}
PASSWORD_PADDING = bytes.fromhex("28BF4E5E4E758A4164004E56FFFA01082E2E00B6D0683E802F0CA9FE6453697A")
PICTURE = b"q 400 0 0 400 100 200 cm BI /W 2 /H 2 /BPC 8 /CS /G /F /AHx ID 00FFFF00> EI Q\n"


def text(x, y, words, size=10, font="regular", matrix="1 0 0 1", is_hidden=False):
    """Draws words with their baseline y points below the top of a page of 612 by 792."""
    return (f"BT /{font} {size} Tf {3 if is_hidden else 0} Tr {matrix} {x} {792 - y} Tm "
            f"<{words.encode('cp1252').hex()}> Tj ET\n").encode()


def lines(x, y, rows, size=10, **style):
    return b"".join(text(x, y + i * size * 1.2, row, size, **style) for i, row in enumerate(rows))


def rc4(key, data):
    box, j = list(range(256)), 0
    for i in range(256):
        j = (j + box[i] + key[i % len(key)]) % 256
        box[i], box[j] = box[j], box[i]
    out, i, j = bytearray(), 0, 0
    for byte in data:
        i = (i + 1) % 256
        j = (j + box[i]) % 256
        box[i], box[j] = box[j], box[i]
        out.append(byte ^ box[(box[i] + box[j]) % 256])
    return bytes(out)


def encryption(password):
    """The key and the trailer's entries of revision 2 of the standard handler, with no rights."""
    owner, rights, file_id = b"o" * 32, -64, b"i" * 16
    key = hashlib.md5((password.encode() + PASSWORD_PADDING)[:32] + owner
                      + struct.pack("<i", rights) + file_id).digest()[:5]
    return key, (f"/ID [<{file_id.hex()}> <{file_id.hex()}>] "
                 "/Encrypt << /Filter /Standard /V 1 /R 2 "
                 f"/P {rights} /O <{owner.hex()}> /U <{rc4(key, PASSWORD_PADDING).hex()}> >>")


def pdf(*pages, title=None, password=None):
    """A document of those pages. An empty password encrypts it so that anyone may open it."""
    key, trailer = encryption(password) if password is not None else (None, "")
    fonts = " ".join(f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{base} "
                     "/Encoding /WinAnsiEncoding >>" for name, base in FONTS.items())
    kids = " ".join(f"{4 + 2 * i} 0 R" for i in range(len(pages)))
    info = f"/Title <FEFF{title.encode('utf-16-be').hex()}>" if title else ""
    objects = [b"<< /Type /Catalog /Pages 2 0 R >>",
               f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>".encode(),
               f"<< {info} >>".encode()]
    for page in pages:
        number = len(objects) + 2
        stream = zlib.compress(page)
        if key:
            own_key = hashlib.md5(key + number.to_bytes(5, "little")).digest()[:10]
            stream = rc4(own_key, stream)
        objects += [f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {number} 0 R "
                    f"/Resources << /Font << {fonts} >> >> >>".encode(),
                    b"<< /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream"
                    % (len(stream), stream)]
    out, table = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(out)
        out += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    size = len(objects) + 1
    return out + (b"xref\n0 %d\n%strailer\n<< /Size %d /Root 1 0 R /Info 3 0 R %s >>\n"
                  b"startxref\n%d\n%%%%EOF\n" % (size, table, size, trailer.encode(), len(out)))
