/* Does what servers do, one step for each of its arguments, and fails if a step does. */
#define _GNU_SOURCE
#define OPENSSL_SUPPRESS_DEPRECATED
#include <convoy/convoy.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <openssl/rsa.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int load(void) { return OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, NULL); }

/* Loads the provider by name, into a library context that has no configuration. */
static int load_apart(void) { return OSSL_PROVIDER_load(OSSL_LIB_CTX_new(), getenv("MODULE")) != NULL; }

static int cancel_at_the_next_point(void) { return pthread_cancel(pthread_self()) == 0; }

/* One RSA signature through the batch API. Prints whether the default provider made it. */
static int sign(void) {
  uint8_t digest[32] = {0}, signature[128];
  uint64_t on_cpu = 0;
  const convoy_rsa_scheme scheme = {CONVOY_RSA_PKCS1, "SHA256"};
  convoy_rsa_item item = {EVP_RSA_gen(1024), digest, sizeof digest, signature, sizeof signature};
  convoy_status result = CONVOY_NOT_DONE;
  const convoy_status status = convoy_rsa_sign(&scheme, &item, 1, &result);
  EVP_PKEY_free(item.key);
  convoy_counter("rsa_private.cpu", &on_cpu);
  puts(status != CONVOY_OK ? convoy_status_text(status) : on_cpu ? "on the host" : "offloaded");
  return status != CONVOY_OK || result == CONVOY_OK;
}

/* An array of 10 messages. */
static int seal(void) {
  uint8_t block[16] = {0}, tags[10][16];
  convoy_estate_message messages[10];
  convoy_status results[10];
  for (int i = 0; i < 10; ++i) messages[i] = (convoy_estate_message){.key = block, .nonce = block, .tag = tags[i]};
  return convoy_estate_seal(CONVOY_ESTATE_TWEAES_128, messages, 10, results) == CONVOY_OK;
}

/* 50 P-256 verifications through EVP, which earn their key a table. */
static int verify(void) {
  uint8_t digest[32] = {1}, signature[80];
  size_t size = sizeof signature;
  EVP_PKEY* key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
  EVP_PKEY_CTX* context = EVP_PKEY_CTX_new_from_pkey(NULL, key, NULL);
  int is_right = EVP_PKEY_sign_init(context) == 1 && EVP_PKEY_sign(context, signature, &size, digest, 32) == 1 &&
                 EVP_PKEY_verify_init(context) == 1;
  for (int i = 0; i < 50; ++i) is_right = is_right && EVP_PKEY_verify(context, signature, size, digest, 32) == 1;
  EVP_PKEY_CTX_free(context);
  EVP_PKEY_free(key);
  return is_right;
}

/* As Debian's `cryptography` 38 does it, and so PyJWT. */
static int verify_the_old_way(void) {
  uint8_t digest[32] = {1}, signature[80];
  unsigned size = 0;
  EC_KEY* key = EC_KEY_new_by_curve_name(NID_X9_62_prime256v1);
  const int is_right = EC_KEY_generate_key(key) && ECDSA_sign(0, digest, 32, signature, &size, key) &&
                       ECDSA_verify(0, digest, 32, signature, (int)size, key) == 1;
  EC_KEY_free(key);
  return is_right;
}

/* The child takes the remaining steps, and the parent ends without its exit handlers. */
static int fork_worker(void) {
  int status = 1;
  const pid_t child = fork();
  if (child <= 0) return child == 0;
  waitpid(child, &status, 0);
  _exit(status != 0);
}

static int jail(void) { return chroot("empty") == 0 && chdir("/") == 0 && setgid(65534) == 0 && setuid(65534) == 0; }

static int reuse_descriptors(void) {
  for (int descriptor = 3; descriptor < 16; ++descriptor) close(descriptor);
  for (int descriptor = 3; descriptor < 16; ++descriptor) open("decoy", O_WRONLY | O_CREAT, 0600);
  return 1;
}

#define ALLOW(name) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static int forbid_system_calls(void) {
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                ALLOW(brk),
                                ALLOW(mmap),
                                ALLOW(munmap),
                                ALLOW(futex),
                                ALLOW(getpid),
                                ALLOW(getrandom),
                                ALLOW(fstat),
                                ALLOW(newfstatat),
                                ALLOW(write),
                                ALLOW(exit_group),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
  const struct sock_fprog filter = {sizeof rules / sizeof rules[0], rules};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

/* Prints its pid, and goes on at the next line or the end of its input. */
static int pause_for_input(void) {
  printf("%d\n", getpid());
  fflush(stdout);
  getchar();
  return 1;
}

static int end_abruptly(void) { _exit(0); }

int main(int count, char** words) {
  static const struct {
    const char* name;
    int (*take)(void);
  } steps[] = {{"load", load},
               {"load_apart", load_apart},
               {"cancel", cancel_at_the_next_point},
               {"sign", sign},
               {"seal", seal},
               {"verify", verify},
               {"old_verify", verify_the_old_way},
               {"fork", fork_worker},
               {"jail", jail},
               {"reuse", reuse_descriptors},
               {"forbid", forbid_system_calls},
               {"pause", pause_for_input},
               {"_exit", end_abruptly}};
  for (int word = 1; word < count; ++word) {
    int is_done = 0;
    for (size_t i = 0; i < sizeof steps / sizeof steps[0]; ++i) {
      if (strcmp(words[word], steps[i].name) == 0) is_done = steps[i].take();
    }
    if (!is_done) return fprintf(stderr, "the step %s failed\n", words[word]), 1;
  }
  return 0;
}
