/* Preloaded into `openssl speed`, it prints the CPU time that the calling thread spends for each EVP_PKEY_verify,
 * OpenSSL's job switches and its select included. With VERIFY_METER_BARE set, a call does nothing but wake itself
 * through a descriptor of its own and pause, which is the least that such a wait can cost. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <openssl/async.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <time.h>

enum { kCallsInARound = 1 << 16, kMostRounds = 4096 };

static int (*real_verify)(EVP_PKEY_CTX*, const unsigned char*, size_t, const unsigned char*, size_t);
static int is_bare;
static unsigned long calls;
static double round_start;
static double costs[kMostRounds];
static size_t rounds;

static int pause_barely(ASYNC_JOB* job) {
  ASYNC_WAIT_CTX* context = ASYNC_get_wait_ctx(job);
  int descriptor = -1;
  void* unused = NULL;
  if (!ASYNC_WAIT_CTX_get_fd(context, &is_bare, &descriptor, &unused)) {
    descriptor = eventfd(0, EFD_NONBLOCK);
    ASYNC_WAIT_CTX_set_wait_fd(context, &is_bare, descriptor, NULL, NULL);
  }
  eventfd_t count = 0;
  return eventfd_write(descriptor, 1) == 0 && ASYNC_pause_job() && eventfd_read(descriptor, &count) == 0;
}

int EVP_PKEY_verify(EVP_PKEY_CTX* ctx, const unsigned char* sig, size_t siglen, const unsigned char* tbs,
                    size_t tbslen) {
  if (++calls % kCallsInARound == 0 && rounds < kMostRounds) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    const double now = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
    costs[rounds++] = (now - round_start) / kCallsInARound;
    round_start = now;
  }
  ASYNC_JOB* job = is_bare ? ASYNC_get_current_job() : NULL;
  return job ? pause_barely(job) : real_verify(ctx, sig, siglen, tbs, tbslen);
}

static int compare(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

__attribute__((constructor)) static void start(void) {
  *(void**)&real_verify = dlsym(RTLD_NEXT, "EVP_PKEY_verify");
  is_bare = getenv("VERIFY_METER_BARE") != NULL;
}

/* The median leaves out the first round, which includes the signing and the device's start. */
__attribute__((destructor)) static void report(void) {
  qsort(costs, rounds, sizeof *costs, compare);
  if (rounds > 2) printf("meter: %.2f us a call\n", 1e6 * costs[rounds / 2]);
}
