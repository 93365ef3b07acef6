/* Plain EVP calls from many ASYNC jobs on one thread. A job pauses while its call is in a batch, and its descriptor
 * becomes readable when the answer is ready. Nothing here names Convoy: the configuration switches it on.
 *
 *   OPENSSL_CONF=build/convoy.cnf CONVOY_STATS=stderr build/examples/async_jobs */
#include <errno.h>
#include <openssl/async.h>
#include <poll.h>

#include "receipts.h"

enum { JOB_COUNT = 250 };

static EVP_PKEY* key;
static receipt receipts[RECEIPT_COUNT];
static int taken;

static int work(void* unused) {
  (void)unused;
  while (taken < RECEIPT_COUNT) verify_receipt(key, &receipts[taken++]);
  return 1;
}

/* Starts or resumes a job. Returns the descriptor that it now waits on, or -1 if it has finished. */
static int step(ASYNC_JOB** job, ASYNC_WAIT_CTX* waiter) {
  int result = 0;
  const int status = ASYNC_start_job(job, waiter, &result, work, NULL, 0);
  if (status == ASYNC_FINISH) return -1;
  int descriptor = -1;
  size_t count = 0;
  require(status == ASYNC_PAUSE && ASYNC_WAIT_CTX_get_all_fds(waiter, NULL, &count) && count == 1, "run a job");
  ASYNC_WAIT_CTX_get_all_fds(waiter, &descriptor, &count);
  return descriptor;
}

int main(void) {
  key = issue_receipts(receipts);
  ASYNC_JOB* jobs[JOB_COUNT] = {NULL};
  ASYNC_WAIT_CTX* waiters[JOB_COUNT];
  struct pollfd events[JOB_COUNT];
  for (int i = 0; i < JOB_COUNT; ++i) {
    waiters[i] = ASYNC_WAIT_CTX_new();
    require(waiters[i] != NULL, "make a wait context");
    events[i] = (struct pollfd){.events = POLLIN, .revents = POLLIN}; /* As if ready, so that the loop starts it. */
  }

  for (int unfinished = JOB_COUNT; unfinished > 0;) {
    for (int i = 0; i < JOB_COUNT; ++i) {
      if (events[i].revents == 0) continue;
      events[i].revents = 0;
      events[i].fd = step(&jobs[i], waiters[i]);
      if (events[i].fd == -1) --unfinished;
    }
    if (unfinished > 0) require(poll(events, JOB_COUNT, -1) > 0 || errno == EINTR, "wait for the jobs");
  }

  for (int i = 0; i < JOB_COUNT; ++i) ASYNC_WAIT_CTX_free(waiters[i]);
  ASYNC_cleanup_thread();
  EVP_PKEY_free(key);
  return report(receipts);
}
