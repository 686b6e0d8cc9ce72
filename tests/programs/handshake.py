"""Prints which of a job's ports answer which certificate. Its arguments are the master's and a worker's address."""

import socket
import ssl
import sys

for role, address, port in [
    ("master", sys.argv[1], 7070),
    ("master", sys.argv[1], 7071),
    ("worker", sys.argv[2], 7070),
]:
    for owner in ["job", "other", None]:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        context.set_alpn_protocols(["h2"])
        if owner:
            context.load_cert_chain(f"/{owner}/job.crt", f"/{owner}/job.key")
        with socket.create_connection((address, port), timeout=30) as plain:
            try:
                # A server that accepts us opens with its HTTP/2 settings.
                if context.wrap_socket(plain).recv(1):
                    print(role, port, owner)
            except (ssl.SSLError, ConnectionError):
                pass
