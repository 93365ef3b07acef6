"""Makes TLS connections to itself, all at once, with a thread at each end of each. It knows nothing of Convoy.

Usage: threaded_handshakes.py AUTHORITY CERTIFICATE_AND_KEY COUNT
"""

import socket
import ssl
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

authority, bundle, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
everyone = threading.Barrier(2 * count)


def context_for(protocol):
    context = ssl.SSLContext(protocol)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(authority)
    context.load_cert_chain(bundle)
    return context


def greet(context, connection):
    everyone.wait()
    with context.wrap_socket(connection, server_side=context.protocol == ssl.PROTOCOL_TLS_SERVER) as secured:
        secured.sendall(b"hello")
        return secured.recv(5) == b"hello" and bool(secured.getpeercert())


contexts = [context_for(ssl.PROTOCOL_TLS_SERVER), context_for(ssl.PROTOCOL_TLS_CLIENT)] * count
ends = [end for _ in range(count) for end in socket.socketpair()]
with ThreadPoolExecutor(len(ends)) as pool:
    print(sum(pool.map(greet, contexts, ends)) // 2, "handshakes")
