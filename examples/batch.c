/* The batch API: one call verifies an array, with no threads, jobs or configuration. Link with -lconvoy -lcrypto.
 *
 *   build/examples/batch */
#include <convoy/convoy.h>
#include <inttypes.h>
#include <openssl/sha.h>

#include "receipts.h"

static receipt receipts[RECEIPT_COUNT];
static unsigned char digests[RECEIPT_COUNT][SHA256_DIGEST_LENGTH];
static convoy_p256_item items[RECEIPT_COUNT];
static convoy_status results[RECEIPT_COUNT];

static void print_counters(void) {
  for (size_t i = 0; convoy_counter_name(i); ++i) {
    const char* name = convoy_counter_name(i);
    uint64_t value = 0;
    if (convoy_counter(name, &value) == CONVOY_OK && value > 0) printf("%s: %" PRIu64 "\n", name, value);
  }
}

int main(void) {
  EVP_PKEY* key = issue_receipts(receipts);
  unsigned char* point = NULL;
  const size_t point_size = EVP_PKEY_get1_encoded_public_key(key, &point);

  /* Each item names its own key, so an array may mix any number of signers. */
  for (int i = 0; i < RECEIPT_COUNT; ++i) {
    items[i] = (convoy_p256_item){.digest = SHA256((unsigned char*)receipts[i].text, receipts[i].text_size, digests[i]),
                                  .digest_size = sizeof digests[i],
                                  .signature = receipts[i].signature,
                                  .signature_size = receipts[i].signature_size,
                                  .public_key = point,
                                  .public_key_size = point_size};
  }
  const convoy_status status = convoy_p256_verify(CONVOY_SIGNATURE_DER, items, RECEIPT_COUNT, results);
  OPENSSL_free(point);
  EVP_PKEY_free(key);
  if (status != CONVOY_OK) {
    fprintf(stderr, "cannot verify: %s\n", convoy_status_text(status));
    return EXIT_FAILURE;
  }

  for (int i = 0; i < RECEIPT_COUNT; ++i) receipts[i].was_accepted = results[i] == CONVOY_OK;
  print_counters();
  return report(receipts);
}
