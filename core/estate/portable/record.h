/* How a batch lies in device memory, in blocks of 16 bytes. First comes a directory with one word for each thread: the
 * block at which its record starts, or 0 for none. The kernel works in place, and overwrites each key. */
#pragma once

#include "core/base/kernel_target.h"

enum { ESTATE_GROUP_SIZE = 64 };

/* A record's blocks. The associated data and then the text follow, each filled with zeros to whole blocks. */
enum {
  ESTATE_HEADER, /* The words below. */
  ESTATE_KEY,    /* Becomes the receipt: the words further below. */
  ESTATE_NONCE,
  ESTATE_TAG, /* Read when opening, and written when sealing. */
  ESTATE_STRINGS
};
enum { ESTATE_REQUEST_NONCE, ESTATE_AAD_SIZE, ESTATE_TEXT_SIZE, ESTATE_JOB };
enum { ESTATE_CHECKSUM_LOW, ESTATE_CHECKSUM_HIGH, ESTATE_GENUINE };

/* ESTATE_JOB is the variant, plus this when opening. */
enum { ESTATE_OPENING = 4 };

/* The checksum has a term for each visit to a word. What the host sent has its position in the record, what the kernel
 * wrote has that position plus this, and the verdict takes the place of the written key. */
enum { ESTATE_WRITTEN = 1 << 12 };
