"""The rows of the table: how each program is started, and what its work is."""

import contextlib
import datetime
import functools
import signal
import ssl
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import haproxy
import jwt
import nginx
from certificates import Certificates
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, load_pem_private_key
from programs import words_of
from subjects import Command, Resident
from tls import fetch_in_burst

HERE = Path(__file__).resolve().parent
CLIENTS = 32  # Connections that arrive together.
TOKENS = 200  # Distinct ones, under one key.
CHAINS = 300  # Leaves with keys of their own, under one intermediate and one root.
NAMES = 1500  # Each has an address and an NSEC record, and so two signatures.
KEY_NAMES = {"ec": "P-256", "rsa": "RSA-2048"}
TOKEN_ALGORITHMS = {"ec": "ES256", "rsa": "RS256"}


class Materials:
    """Keys and files that both sides use. They are made without Convoy, when a row first needs them."""

    def __init__(self, plain):
        self.plain, self.identity = plain, Certificates(plain).identity
        for maker in (self.tokens, self.chains, self.zone):
            setattr(self, maker.__name__, functools.cache(maker))

    def tokens(self, kind):
        key, path = private_key(self.identity(kind).key), self.plain.folder / f"{kind}-tokens"
        claims = ({"sub": f"user {number}", "iss": "https://issuer.example", "exp": 2**32} for number in range(TOKENS))
        path.write_text("".join(jwt.encode(each, key, TOKEN_ALGORITHMS[kind]) + "\n" for each in claims))
        return path

    def chains(self):
        """Gives the root, and then the intermediate and the leaves."""
        identity = self.identity("ec")
        root = x509.load_pem_x509_certificate(identity.authority.read_bytes())
        key = ec.generate_private_key(ec.SECP256R1())
        middle = issue("intermediate", key, root, private_key(identity.authority_key), is_authority=True)
        leaves = [issue(f"leaf {n}", ec.generate_private_key(ec.SECP256R1()), middle, key) for n in range(CHAINS)]
        paths = [self.plain.folder / f"chain-{number}.pem" for number in range(1 + CHAINS)]
        for path, certificate in zip(paths, [middle, *leaves], strict=True):
            path.write_bytes(certificate.public_bytes(Encoding.PEM))
        return identity.authority, *paths

    def zone(self):
        """Gives the command that signs the file `zone` into the file that is named next, and has signed `signed`."""
        lines = ["$TTL 300", "@ SOA ns hostmaster 1 300 300 300 300", "@ NS ns", "ns A 192.0.2.1"]
        lines += [f"host{number} A 192.0.2.{number % 256}" for number in range(NAMES)]
        (self.plain.folder / "zone").write_text("\n".join(lines) + "\n")
        for role in ("", "-f KSK"):
            self.plain.run(*words_of([f"dnssec-keygen -q -a ECDSAP256SHA256 {role} example"]))
        signing = words_of(["dnssec-signzone -q -S -n 1 -o example -f"])
        self.plain.run(*signing, "signed", "zone")
        return signing


def private_key(path):
    return load_pem_private_key(path.read_bytes(), None)


def issue(name, key, issuer, issuer_key, is_authority=False):
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(1)
    subject, serial = x509.Name.from_rfc4514_string(f"CN={name}"), x509.random_serial_number()
    builder = x509.CertificateBuilder(issuer.subject, subject, key.public_key(), serial, now - day, now + day)
    return builder.add_extension(x509.BasicConstraints(is_authority, None), critical=True).sign(issuer_key, SHA256())


def handshakes(identity, port):
    """Full TLS 1.3 handshakes with X25519, each followed by one request."""
    context = ssl.create_default_context(cafile=identity.authority)
    return lambda: fetch_in_burst(context, port, CLIENTS) or CLIENTS


@contextlib.contextmanager
def start_nginx(kind, host, materials, has_convoy):
    identity = materials.identity(kind)
    with nginx.running(host, "/usr/sbin/nginx", identity, workers=1, verify="off") as (master, port):
        workers = Path(f"/proc/{master.process.pid}/task/{master.process.pid}/children")
        master.wait_until(workers.read_text)
        yield Resident(master, int(workers.read_text()), handshakes(identity, port), signal.SIGQUIT)


@contextlib.contextmanager
def start_haproxy(kind, host, materials, has_convoy):
    identity = materials.identity(kind)
    with haproxy.running(host, "/usr/sbin/haproxy", identity, "nbthread 1", verify="none") as (server, port):
        yield Resident(server, server.process.pid, handshakes(identity, port), signal.SIGUSR1)


@contextlib.contextmanager
def start_tokens(words, action, kind, host, materials, has_convoy):
    """The script does its work on every token for each line that it reads, and then writes a line."""
    identity = materials.identity(kind)
    key = identity.key if action == "issue" else identity.public_key
    with host.start(*words[has_convoy], action, TOKEN_ALGORITHMS[kind], key, materials.tokens(kind)) as script:

        def step():
            lines = script.output.count("done\n")
            script.process.stdin.write(b"\n")
            script.process.stdin.flush()
            script.wait_until(lambda: script.output.count("done\n") > lines)
            return TOKENS

        yield Resident(script, script.process.pid, step)


@contextlib.contextmanager
def start_openssl_verify(count, host, materials, has_convoy):
    root, middle, *leaves = materials.chains()
    options = ["verify", "-no-CApath", "-no-CAstore", "-CAfile", root, "-untrusted", middle]
    yield Command(host, [host.openssl_command, *options, *leaves[:count]], count)


@contextlib.contextmanager
def start_signzone(host, materials, has_convoy):
    yield Command(host, [*materials.zone(), "output", "zone"], NAMES)


@contextlib.contextmanager
def start_dnssec_verify(host, materials, has_convoy):
    materials.zone()
    yield Command(host, words_of(["dnssec-verify -q -o example signed"]), NAMES)


@dataclass
class Row:
    name: str
    program: str
    work: str
    start: Callable  # Takes the host, the materials and whether the host has Convoy. Gives a subject, in a context.
    needs_package: bool = False


def server_rows(name, program, start):
    for kind, key in KEY_NAMES.items():
        yield Row(f"{name}-{kind}", program, f"TLS handshakes, {key} certificate", functools.partial(start, kind))


def token_rows(name, program, words, more_with_convoy=()):
    for kind, algorithm in TOKEN_ALGORITHMS.items():
        for action, done in (("issue", "issued"), ("verify", "verified")):
            start = functools.partial(start_tokens, (words, [*words, *more_with_convoy]), action, kind)
            work = f"{algorithm} tokens {done}"
            yield Row(f"{name}-{algorithm.lower()}-{action}", program, work, start, bool(more_with_convoy))


def chain_row(name, count, work):
    return Row(name, "`openssl verify`", f"P-256 chains, {work}", functools.partial(start_openssl_verify, count))


PYJWT = [sys.executable, "-B", HERE / "tokens.py"]
ROWS = [
    *server_rows("nginx", "nginx", start_nginx),
    *server_rows("haproxy", "HAProxy with `ssl-mode-async`", start_haproxy),
    *token_rows("php", "PHP", ["php", HERE / "tokens.php"]),
    *token_rows("pyjwt", "PyJWT", PYJWT),
    *token_rows("registered", "PyJWT after `convoy.jwt.register()`", PYJWT, ["--register"]),
    chain_row("chains-many", CHAINS, f"{CHAINS} in one command"),
    chain_row("chains-one", 1, "one in each command"),
    Row("dnssec-signzone", "`dnssec-signzone`", "Names signed with P-256", start_signzone),
    Row("dnssec-verify", "`dnssec-verify`", "Names verified with P-256", start_dnssec_verify),
]
