/* What the short examples verify: receipts signed with one P-256 key, some of them altered afterwards. */
#pragma once

#include <openssl/err.h>
#include <openssl/evp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { RECEIPT_COUNT = 1000 };

typedef struct {
  char text[32];
  size_t text_size;
  unsigned char signature[72]; /* DER. */
  size_t signature_size;
  bool is_genuine;
  bool was_accepted;
} receipt;

static inline void require(bool succeeded, const char* what) {
  if (succeeded) return;
  fprintf(stderr, "cannot %s\n", what);
  ERR_print_errors_fp(stderr);
  exit(EXIT_FAILURE);
}

/* Returns the key. One receipt in fifty is altered. */
static inline EVP_PKEY* issue_receipts(receipt* receipts) {
  EVP_PKEY* key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
  EVP_MD_CTX* context = EVP_MD_CTX_new();
  require(key && context, "make a key");
  for (int i = 0; i < RECEIPT_COUNT; ++i) {
    receipt* next = &receipts[i];
    next->text_size = (size_t)snprintf(next->text, sizeof next->text, "1 coffee, receipt %d", i);
    next->signature_size = sizeof next->signature;
    require(EVP_DigestSignInit_ex(context, NULL, "SHA256", NULL, NULL, key, NULL) == 1 &&
                EVP_DigestSign(context, next->signature, &next->signature_size, (unsigned char*)next->text,
                               next->text_size) == 1,
            "sign");
    next->is_genuine = i % 50 != 0;
    if (!next->is_genuine) next->text[0] = '9';
  }
  EVP_MD_CTX_free(context);
  return key;
}

/* Plain OpenSSL. Convoy gathers the calls that are in here at the same moment. */
static inline void verify_receipt(EVP_PKEY* key, receipt* claim) {
  EVP_MD_CTX* context = EVP_MD_CTX_new();
  require(context && EVP_DigestVerifyInit_ex(context, NULL, "SHA256", NULL, NULL, key, NULL) == 1, "start verifying");
  claim->was_accepted = EVP_DigestVerify(context, claim->signature, claim->signature_size, (unsigned char*)claim->text,
                                         claim->text_size) == 1;
  EVP_MD_CTX_free(context);
}

/* Prints the tally, and returns the program's exit status. */
static inline int report(const receipt* receipts) {
  int accepted = 0;
  int wrong = 0;
  for (int i = 0; i < RECEIPT_COUNT; ++i) {
    accepted += receipts[i].was_accepted;
    wrong += receipts[i].was_accepted != receipts[i].is_genuine;
  }
  printf("%d accepted, %d rejected, %d wrong\n", accepted, RECEIPT_COUNT - accepted, wrong);
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
