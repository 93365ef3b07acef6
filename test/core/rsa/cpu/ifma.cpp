// Has the common cases test the real crypto_mb.
#include "core/rsa/cpu/ifma.h"

#include "test/core/rsa/cpu/fixture.h"

const convoy::batch::VectorCode* convoy::test::code_under_test() { return cpu::rsa::ifma_code(); }
