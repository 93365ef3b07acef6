// The client of a smart card, which gives low-level keys methods that count their private operations. It is a library
// apart, because on OpenSSL 4.0 it matters whether EC_KEY_METHOD_new was linked when Convoy started.
#pragma once

#include <openssl/ec.h>
#include <openssl/rsa.h>

struct Token {
  const RSA_METHOD* rsa_method;
  const EC_KEY_METHOD* ec_method;
  RSA* rsa;  // What the methods sign with, or null for the key that they are given.
  EC_KEY* ec;
  int signatures;
};

extern "C" Token* open_token();
