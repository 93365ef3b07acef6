// Has the common cases test the real crypto_mb.
#include "cpu/rsa/ifma.h"

#include "test/rsa_cpu/fixture.h"

const convoy::batch::VectorCode* convoy::test::code_under_test() { return cpu::rsa::ifma_code(); }
