if(NOT CONVOY_TESTS_VECTOR)
  return()
endif()

# The cases that every RSA code must pass. Each program says which code it tests.
add_library(rsa_code_tests OBJECT operations_test.cpp traces_test.cpp)
convoy_use_precompiled(test_headers rsa_code_tests)
target_link_libraries(rsa_code_tests PUBLIC rsa_rig)

convoy_gtest(rsa_avx2 SOURCES avx2_test.cpp LIBRARIES rsa_code_tests)
convoy_gtest(rsa_multiplier SOURCES multiplier_test.cpp LIBRARIES rsa_rig)
set_source_files_properties(multiplier_test.cpp constant_time.cpp PROPERTIES COMPILE_OPTIONS -O1)

if(CONVOY_HAS_CRYPTO_MB)
  # The same cases over the library, which skips them without AVX-512 IFMA, and over its stand-in. A program with the
  # stand-in takes nothing from the library's archive.
  convoy_gtest(rsa_ifma SOURCES ifma.cpp LIBRARIES rsa_code_tests)
  set_tests_properties(rsa_ifma PROPERTIES SKIP_REGULAR_EXPRESSION "lacks the instructions")
  convoy_gtest(rsa_ifma_stand_in SOURCES stand_in.cpp stand_in_test.cpp LIBRARIES rsa_code_tests crypto_mb)
endif()

convoy_constant_time_test(rsa_avx2_constant_time convoy_core)
