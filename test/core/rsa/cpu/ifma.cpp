// Has the common cases test the real crypto_mb.
#include "core/rsa/cpu/ifma.h"

#include "test/core/rsa/cpu/fixture.h"

const convoy::engine::VectorCode* convoy::test::code_under_test() { return rsa::ifma_code(); }
