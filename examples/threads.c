/* Plain EVP calls from many threads. Nothing here names Convoy: the configuration switches it on.
 *
 *   OPENSSL_CONF=build/convoy.cnf CONVOY_STATS=stderr build/examples/threads
 *
 * A batch can be only as large as the number of callers who wait, so there are far more threads than cores. */
#include <pthread.h>
#include <stdatomic.h>

#include "receipts.h"

enum { THREAD_COUNT = 64 };

static receipt receipts[RECEIPT_COUNT];
static atomic_int taken;

static void* work(void* key) {
  for (int i = taken++; i < RECEIPT_COUNT; i = taken++) verify_receipt(key, &receipts[i]);
  return NULL;
}

int main(void) {
  EVP_PKEY* key = issue_receipts(receipts);
  pthread_t threads[THREAD_COUNT];
  for (int i = 0; i < THREAD_COUNT; ++i) require(pthread_create(&threads[i], NULL, work, key) == 0, "start a thread");
  for (int i = 0; i < THREAD_COUNT; ++i) pthread_join(threads[i], NULL);
  EVP_PKEY_free(key);
  return report(receipts);
}
