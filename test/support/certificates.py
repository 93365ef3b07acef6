"""Keys and certificates for tests, made without Convoy."""

from dataclasses import dataclass
from pathlib import Path

from programs import LOOPBACK

KEY_OPTIONS = {
    "ec": "-algorithm EC -pkeyopt group:P-256",
    "rsa": "-algorithm RSA -pkeyopt bits:2048",
    "p384": "-algorithm EC -pkeyopt group:P-384",
    "pss": "-algorithm RSA-PSS -pkeyopt bits:2048",
    "ed25519": "-algorithm ED25519",
}


@dataclass
class Identity:
    """A key with a certificate for the loopback address, from an authority with the same kind of key."""

    kind: str
    authority: Path
    authority_key: Path
    key: Path
    public_key: Path
    certificate: Path
    bundle: Path  # The certificate, and then the key.

    def calls(self, signs=0, verifies=0):
        """What Convoy offloads of so many operations under such keys, in the form of `Outcome.offloaded`."""
        rsa = {"rsa_private": signs, "rsa_public": verifies}
        calls = {"ec": {"ecdsa_sign": signs, "ecdsa_verify": verifies}, "rsa": rsa, "pss": rsa}.get(self.kind, {})
        return {operation: count for operation, count in calls.items() if count}

    def device_calls(self, signs=0, verifies=0):
        """Those of them that a GPU or the service may take."""
        return self.calls(0 if self.kind == "ec" else signs, verifies)


class Certificates:
    def __init__(self, host):
        self._host, self._made = host, {}

    def identity(self, kind):
        if kind not in self._made:
            self._made[kind] = self._make(kind)
        return self._made[kind]

    def _make(self, kind):
        names = ("authority", "authority-key", "key", "public-key", "certificate", "bundle")
        made = Identity(kind, *(self._host.folder / f"{kind}-{name}.pem" for name in names))
        openssl = self._host.openssl
        openssl("genpkey", KEY_OPTIONS[kind], "-out", made.authority_key)
        openssl("genpkey", KEY_OPTIONS[kind], "-out", made.key)
        openssl("pkey -pubout -in", made.key, "-out", made.public_key)
        authority = f"-subj /CN={kind}-authority -addext basicConstraints=critical,CA:true"
        openssl("req -x509", authority, "-key", made.authority_key, "-out", made.authority)
        leaf = f"-subj /CN={kind}-leaf -addext subjectAltName=IP:{LOOPBACK}"
        issuer = ("-CA", made.authority, "-CAkey", made.authority_key)
        openssl("req -x509", leaf, *issuer, "-key", made.key, "-out", made.certificate)
        made.bundle.write_text(made.certificate.read_text() + made.key.read_text())
        return made
