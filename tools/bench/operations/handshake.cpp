// Whole TLS 1.3 handshakes in memory, one after another. The client parses the server's key anew each time.
#include <openssl/ssl.h>
#include <openssl/x509.h>

#include "tools/bench/operations/inputs.h"
#include "tools/bench/operations/operations.h"
#include "tools/text.h"

namespace convoy::tools::bench {
namespace {

using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;
using Connection = std::unique_ptr<SSL, decltype(&SSL_free)>;

// Made in the default provider, like a key from a file.
Owned<EVP_PKEY> server_key(OSSL_LIB_CTX* library, const char* type) {
  const bool is_rsa = type == std::string_view("RSA");
  return Owned<EVP_PKEY>(is_rsa ? EVP_PKEY_Q_keygen(library, "provider=default", type, std::size_t{2048})
                                : EVP_PKEY_Q_keygen(library, "provider=default", type, "P-256"));
}

Certificate self_signed(OSSL_LIB_CTX* library, EVP_PKEY* key) {
  Certificate made(X509_new_ex(library, nullptr), X509_free);
  const std::unique_ptr<X509_NAME, decltype(&X509_NAME_free)> name(X509_NAME_new(), X509_NAME_free);
  const unsigned char host[] = "localhost";
  require(key && X509_NAME_add_entry_by_txt(name.get(), "CN", MBSTRING_ASC, host, -1, -1, 0) &&
              X509_set_subject_name(made.get(), name.get()) && X509_set_issuer_name(made.get(), name.get()) &&
              X509_gmtime_adj(X509_getm_notBefore(made.get()), -60) &&
              X509_gmtime_adj(X509_getm_notAfter(made.get()), 86400) && X509_set_pubkey(made.get(), key) &&
              X509_sign(made.get(), key, EVP_sha256()),
          "cannot make a certificate");
  return made;
}

bool shake_hands(SSL_CTX* client_side, SSL_CTX* server_side) {
  const Connection client(SSL_new(client_side), SSL_free), server(SSL_new(server_side), SSL_free);
  BIO *client_end = nullptr, *server_end = nullptr;
  if (!client || !server || !BIO_new_bio_pair(&client_end, 0, &server_end, 0)) return false;
  SSL_set_bio(client.get(), client_end, client_end);
  SSL_set_bio(server.get(), server_end, server_end);
  SSL_connect(client.get());  // Each side's first flight leaves it waiting for the other.
  SSL_accept(server.get());
  return SSL_connect(client.get()) == 1 && SSL_accept(server.get()) == 1;
}

Call handshaker(OSSL_LIB_CTX* library, const char* key_type) {
  const Owned<EVP_PKEY> key = server_key(library, key_type);
  const Certificate certificate = self_signed(library, key.get());
  const std::shared_ptr<SSL_CTX> client(SSL_CTX_new_ex(library, nullptr, TLS_client_method()), SSL_CTX_free);
  const std::shared_ptr<SSL_CTX> server(SSL_CTX_new_ex(library, nullptr, TLS_server_method()), SSL_CTX_free);
  require(client && server && SSL_CTX_use_certificate(server.get(), certificate.get()) &&
              SSL_CTX_use_PrivateKey(server.get(), key.get()) && SSL_CTX_set_num_tickets(server.get(), 0) &&
              X509_STORE_add_cert(SSL_CTX_get_cert_store(client.get()), certificate.get()),
          "cannot set up TLS");
  SSL_CTX_set_verify(client.get(), SSL_VERIFY_PEER, nullptr);
  return [client, server] { return shake_hands(client.get(), server.get()); };
}

}  // namespace

void bench_handshake(Session& session, const char* key_type) {
  if (!session.wants(Path::kAlone)) return;
  session.compare(handshaker(session.plain_library(), key_type), handshaker(session.convoy_library(), key_type));
}

}  // namespace convoy::tools::bench
