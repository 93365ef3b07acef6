/* Prints the oldest version of TLS that the configuration allows. The `openssl` commands set their own. */
#include <openssl/ssl.h>
#include <stdio.h>

int main(void) {
  SSL_CTX* context = SSL_CTX_new(TLS_method());
  if (!context) return 1;
  printf("%s", SSL_CTX_get_min_proto_version(context) == TLS1_3_VERSION ? "TLSv1.3" : "older");
  SSL_CTX_free(context);
  return 0;
}
