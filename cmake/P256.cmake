# Compiles the arithmetic of P-256. Each file marks for itself the region that needs more than x86-64.

set(p256_arithmetic avx2_curve.cpp euclid.cpp ifma_curve.cpp word_curve.cpp)
list(TRANSFORM p256_arithmetic PREPEND core/p256/cpu/)
list(APPEND p256_arithmetic core/p256/sign/avx2_signing.cpp core/p256/sign/ifma_signing.cpp core/p256/sign/signatures.cpp)
convoy_compile_arithmetic(${p256_arithmetic})
# Gathering the words of a number into a vector, just after they were stored one by one, stalls the processor.
set_property(SOURCE ${p256_arithmetic} core/p256/cpu/batch.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)
