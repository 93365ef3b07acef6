"""The `openssl` command with Convoy switched on. What one side makes, a host without Convoy checks, and the reverse."""

import pytest
from certificates import KEY_OPTIONS


@pytest.fixture
def message(tmp_path):
    path = tmp_path / "message"
    path.write_bytes(bytes(range(256)) * 100)
    return path


@pytest.fixture
def made(tmp_path):
    return tmp_path / "made"


@pytest.mark.parametrize(
    "options",
    [
        *KEY_OPTIONS.values(),
        "-algorithm EC -pkeyopt group:secp256k1",
        "-algorithm EC -pkeyopt group:P-256 -pkeyopt encoding:explicit",
        "-algorithm RSA -pkeyopt bits:1024 -pkeyopt primes:3",
    ],
)
def test_genpkey_makes_sound_keys_of_every_kind(convoy, plain, made, options):
    assert convoy.openssl("genpkey", options, "-out", made).processes
    assert "Key is valid" in plain.openssl("pkey -check -noout -in", made).output
    assert convoy.openssl("pkey -text -in", made).output == plain.openssl("pkey -text -in", made).output


def test_req_and_x509_issue_a_certificate(convoy, plain, identity, made, tmp_path):
    request = tmp_path / "request"
    asking = convoy.openssl("req -new -subj /CN=new -key", identity.key, "-out", request)
    issuer = ("-CA", identity.authority, "-CAkey", identity.authority_key)
    issuing = convoy.openssl("x509 -req -set_serial 2 -in", request, *issuer, "-out", made)
    assert asking.offloaded.keys() >= identity.calls(signs=1).keys()
    assert issuing.offloaded in [identity.calls(signs=1, verifies=count) for count in (1, 2)]  # 4.0 verifies twice.
    plain.openssl("verify -CAfile", identity.authority, made)


def test_req_signs_with_a_key_that_it_has_just_generated(convoy, plain, identity, made):
    new_key = {"ec": "ec -pkeyopt group:P-256", "rsa": "rsa:2048"}[identity.kind]
    outcome = convoy.openssl("req -x509 -subj /CN=new -noenc -keyout key -newkey", new_key, "-out", made)
    assert outcome.offloaded.keys() >= identity.calls(signs=1).keys()
    plain.openssl("verify -check_ss_sig -CAfile", made, made)


def test_verify_accepts_a_chain_and_refuses_a_damaged_one(convoy, plain, identity, made):
    verify = ("verify -CAfile", identity.authority)
    assert convoy.openssl(*verify, identity.certificate).offloaded == identity.calls(verifies=1)

    plain.openssl("x509 -badsig -in", identity.certificate, "-out", made)
    refusal = convoy.openssl(*verify, made, status=2)
    assert "certificate signature failure" in refusal.output
    assert refusal.offloaded == identity.calls(verifies=1)


def test_cms_signs_and_verifies(convoy, plain, identity, message, made, tmp_path):
    signing = convoy.openssl("cms -sign -binary -nodetach -signer", identity.bundle, "-in", message, "-out", made)
    assert signing.offloaded == identity.calls(signs=1)
    verify = ("cms -verify -binary -CAfile", identity.authority, "-in", made, "-out", tmp_path / "content")
    plain.openssl(*verify)
    assert convoy.openssl(*verify).offloaded == identity.calls(verifies=2)
    assert (tmp_path / "content").read_bytes() == message.read_bytes()


def test_cms_encrypts_and_decrypts(convoy, plain, identity, message, made, tmp_path):
    padding = "-keyopt rsa_padding_mode:oaep" if identity.kind == "rsa" else ""
    encrypt = ("cms -encrypt -binary -aes128 -in", message, "-out", made, "-recip", identity.certificate, padding)
    opened = tmp_path / "opened"
    offloaded = {}
    for sender, receiver in (convoy, plain), (plain, convoy):
        sending = sender.openssl(*encrypt)
        receiving = receiver.openssl("cms -decrypt -binary -recip", identity.bundle, "-in", made, "-out", opened)
        assert opened.read_bytes() == message.read_bytes()
        offloaded |= (sending if sender is convoy else receiving).offloaded
    assert offloaded == ({"rsa_public": 1, "rsa_private": 1} if identity.kind == "rsa" else {})


def test_pkcs12_keeps_the_key_and_checks_the_chain(convoy, plain, identity, made):
    chain = ("-chain -CAfile", identity.authority)
    exporting = convoy.openssl("pkcs12 -export -passout pass:word -in", identity.bundle, *chain, "-out", made)
    assert exporting.offloaded == identity.calls(verifies=1)
    for host in plain, convoy:
        assert identity.key.read_text() in host.openssl("pkcs12 -noenc -passin pass:word -in", made).output


def test_dgst_signs_verifies_and_refuses(convoy, plain, identity, message, made):
    assert convoy.openssl("dgst -sign", identity.key, "-out", made, message).offloaded == identity.calls(signs=1)
    verify = ("dgst -verify", identity.public_key, "-signature", made, message)
    plain.openssl(*verify)
    assert convoy.openssl(*verify).offloaded == identity.calls(verifies=1)

    message.write_text("another message")
    refusal = convoy.openssl(*verify, status=1)
    assert "Verification failure" in refusal.output
    assert refusal.offloaded == identity.calls(verifies=1)


def test_pkeyutl_signs_and_verifies_a_digest(convoy, plain, identity, message, made):
    message.write_bytes(bytes(range(32)))
    common = ("-pkeyopt digest:sha256 -inkey", identity.key, "-in", message)
    assert convoy.openssl("pkeyutl -sign", *common, "-out", made).offloaded == identity.calls(signs=1)
    plain.openssl("pkeyutl -verify", *common, "-sigfile", made)
    assert convoy.openssl("pkeyutl -verify", *common, "-sigfile", made).offloaded == identity.calls(verifies=1)


@pytest.mark.parametrize(("padding", "decrypted_by_route"), [("oaep", {"rsa_private": 1}), ("pkcs1", {})])
def test_pkeyutl_encrypts_and_decrypts(convoy, plain, certificates, message, made, padding, decrypted_by_route):
    message.write_text("a secret")
    common = (f"-pkeyopt rsa_padding_mode:{padding} -inkey", certificates.identity("rsa").key)
    assert convoy.openssl("pkeyutl -encrypt", *common, "-in", message, "-out", made).offloaded == {"rsa_public": 1}
    decrypting = convoy.openssl("pkeyutl -decrypt", *common, "-in", made)
    assert decrypting.output == plain.openssl("pkeyutl -decrypt", *common, "-in", made).output == "a secret"
    assert decrypting.offloaded == decrypted_by_route


def test_pkeyutl_derives_the_secret_that_the_peer_does(convoy, plain, certificates, made, tmp_path):
    ec, peer, theirs = certificates.identity("ec"), tmp_path / "peer", tmp_path / "theirs"
    plain.openssl("pkey -pubout -in", ec.authority_key, "-out", peer)
    convoy.openssl("pkeyutl -derive -inkey", ec.key, "-peerkey", peer, "-out", made)
    plain.openssl("pkeyutl -derive -inkey", ec.authority_key, "-peerkey", ec.public_key, "-out", theirs)
    assert made.read_bytes() == theirs.read_bytes() != b""


def test_one_verification_starts_no_thread_and_loads_no_driver(convoy, plain, identity, message, made, build):
    plain.openssl("dgst -sign", identity.key, "-out", made, message)
    verify = ("dgst -verify", identity.public_key, "-signature", made, message)
    witness = build / "test/libwitness.so"

    lone = convoy.but(LD_PRELOAD=witness, CONVOY_BACKEND=None, CONVOY_CROSSOVER=None).openssl(*verify)
    assert lone.output == "witness: loading convoy.so\nVerified OK\n"
    assert lone.counters["cpu_because.below_crossover"] == 1

    forced = convoy.but(LD_PRELOAD=witness).openssl(*verify)
    assert "witness: starting a thread" in forced.output
    assert forced.route == "vector" or forced.output.count("witness: loading") > 1


def test_a_lone_caller_with_a_frequent_key_gains_without_a_thread(convoy, certificates, build):
    ec, count = certificates.identity("ec"), 200
    witnessed = convoy.unforced().but(LD_PRELOAD=build / "test/libwitness.so")
    outcome = witnessed.openssl("verify -CAfile", ec.authority, *[ec.certificate] * count)
    assert outcome.output == "witness: loading convoy.so\n" + f"{ec.certificate}: OK\n" * count
    assert outcome.answered("ecdsa_verify") == count
    assert outcome.counters["ecdsa_verify.vector"] > count / 2
