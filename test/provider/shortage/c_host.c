/* A plain C program that loads the provider as OpenSSL does, with dlopen, and whose threads have no memory for their
 * first calls. glibc must not need any for the module's thread-local storage, or it ends the process. */
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <link.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test/provider/shortage/allocator.h"

/* Of the 1,664 bytes that glibc keeps for all the libraries that are opened later. */
enum { kMostTlsBytes = 128 };

static void require(bool is_true, const char* promise) {
  if (is_true) return;
  fprintf(stderr, "not so: %s\n", promise);
  ERR_print_errors_fp(stderr);
  exit(1);
}

static int inspect(struct dl_phdr_info* library, size_t size, void* tls_bytes) {
  (void)size;
  require(!strstr(library->dlpi_name, "libstdc++"), "the module brings no shared C++ runtime");
  for (int i = 0; i < library->dlpi_phnum && strstr(library->dlpi_name, "convoy.so"); ++i) {
    if (library->dlpi_phdr[i].p_type == PT_TLS) *(size_t*)tls_bytes = library->dlpi_phdr[i].p_memsz;
  }
  return 0;
}

static const unsigned char kDigest[32] = {1};
static unsigned char signature[72];
static size_t signature_size = sizeof signature;
static EVP_PKEY_CTX* verifier;
static EVP_CIPHER* cipher;
static pthread_barrier_t loaded;

/* Returns how many allocations there were. */
static long call_short_of_memory(long first) {
  EVP_CIPHER_CTX* sealer = EVP_CIPHER_CTX_new();
  start_shortage(first, true, false);
  const int verdict = EVP_PKEY_verify(verifier, signature, signature_size, kDigest, sizeof kDigest);
  const int has_context = EVP_EncryptInit_ex2(sealer, cipher, kDigest, kDigest, NULL);
  const long allocations = end_shortage();
  require(verdict == 1 || (verdict < 0 && allocations > first), "a valid signature is accepted, or there is an error");
  require((has_context == 1) == (allocations <= first), "a context is made just when there is memory for it");
  EVP_CIPHER_CTX_free(sealer);
  return allocations;
}

static void* call_once_loaded(void* first) {
  pthread_barrier_wait(&loaded);
  call_short_of_memory(*(long*)first);
  return NULL;
}

static void* call(void* first) { return call_short_of_memory(*(long*)first) > *(long*)first ? first : NULL; }

static void load(const char* config) {
  require(OSSL_LIB_CTX_load_config(NULL, config) && OSSL_PROVIDER_available(NULL, "convoy"), "the provider loads");
  EVP_PKEY* key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
  verifier = EVP_PKEY_CTX_new(key, NULL);
  cipher = EVP_CIPHER_fetch(NULL, "ESTATE-TWEAES-128", NULL);
  require(cipher && EVP_PKEY_sign_init(verifier) > 0 &&
              EVP_PKEY_sign(verifier, signature, &signature_size, kDigest, sizeof kDigest) > 0 &&
              EVP_PKEY_verify_init(verifier) > 0,
          "there is a signature to verify");
  EVP_PKEY_free(key);
}

int main(int count, char** arguments) {
  require(count == 2, "the argument is a configuration file");
  long first = 0;
  pthread_t thread;
  pthread_barrier_init(&loaded, NULL, 2);
  pthread_create(&thread, NULL, call_once_loaded, &first);
  load(arguments[1]);
  pthread_barrier_wait(&loaded);
  pthread_join(thread, NULL);

  for (void* has_run_short = &first; has_run_short; ++first) {
    pthread_create(&thread, NULL, call, &first);
    pthread_join(thread, &has_run_short);
  }
  uint64_t calls[2] = {0};
  OSSL_PARAM wanted[] = {OSSL_PARAM_uint64("ecdsa_verify.cpu", &calls[0]),
                         OSSL_PARAM_uint64("ecdsa_verify.vector", &calls[1]), OSSL_PARAM_END};
  require(OSSL_PROVIDER_get_params(OSSL_PROVIDER_load(NULL, "convoy"), wanted) && calls[0] + calls[1] > 0,
          "the calls reach Convoy");

  size_t tls_bytes = 0;
  dl_iterate_phdr(inspect, &tls_bytes);
  require(tls_bytes > 0 && tls_bytes <= kMostTlsBytes, "the module's thread-local storage is small");
  printf("%ld threads, and %zu bytes of thread-local storage\n", first, tls_bytes);
  return 0;
}
