"""Stands where a secured Temporal would: the development server has neither TLS nor keys.

It ends TLS, demands a client certificate, notes each request's `authorization` header and passes all else on.
"""

import asyncio
import datetime
import ssl
from contextlib import asynccontextmanager, suppress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hpack import Decoder

SERVER_NAME = "temporal.test"
PREFACE_BYTES, FRAME_HEAD_BYTES, HEADERS = 24, 9, 1


def write_certificates(folder):
    """`ca`, and `server` and `client` signed by it, each as NAME.pem and NAME.key."""
    now, keys = datetime.datetime.now(datetime.UTC), {}

    def named(name):
        return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])

    for name in ("ca", "server", "client"):
        key = keys[name] = ec.generate_private_key(ec.SECP256R1())
        day = datetime.timedelta(days=1)
        certificate = (
            x509.CertificateBuilder(named("ca"), named(name), key.public_key(), len(keys), now - day, now + day)
            .add_extension(x509.BasicConstraints(ca=name == "ca", path_length=None), critical=True)
            .add_extension(x509.SubjectAlternativeName([x509.DNSName(SERVER_NAME)]), critical=False)
            .sign(keys["ca"], hashes.SHA256())
        )
        pem = serialization.Encoding.PEM
        (folder / f"{name}.pem").write_bytes(certificate.public_bytes(pem))
        private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        (folder / f"{name}.key").write_bytes(private)


@asynccontextmanager
async def gateway(folder, upstream_port):
    """Gives its address, and the list of the headers that it has seen."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=folder / "ca.pem")
    context.load_cert_chain(folder / "server.pem", folder / "server.key")
    context.verify_mode = ssl.CERT_REQUIRED
    context.set_alpn_protocols(["h2"])
    seen, writers = [], []

    async def inward(reader, writer):
        decoder = Decoder()
        writer.write(await reader.readexactly(PREFACE_BYTES))
        while head := await reader.readexactly(FRAME_HEAD_BYTES):
            body = await reader.readexactly(int.from_bytes(head[:3]))
            if head[3] == HEADERS:
                seen.append(dict(decoder.decode(body)).get("authorization"))
            writer.write(head + body)

    async def outward(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)

    async def relay(reader, writer):
        behind, upstream = await asyncio.open_connection("127.0.0.1", upstream_port)
        writers.extend([writer, upstream])
        with suppress(OSError, EOFError):
            await asyncio.gather(inward(reader, upstream), outward(behind, writer))

    server = await asyncio.start_server(relay, "127.0.0.1", 0, ssl=context)
    try:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", seen
    finally:
        server.close()
        for writer in writers:
            writer.transport.abort()
