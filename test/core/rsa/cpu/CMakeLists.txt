if(NOT CONVOY_TESTS_VECTOR)
  return()
endif()

# The multipliers' templates over other lanes. Optimised, they would be unrolled, and take long to compile.
add_library(rsa_stand_ins STATIC stand_in.cpp)
target_link_libraries(rsa_stand_ins PUBLIC convoy_core)
set_source_files_properties(stand_in.cpp PROPERTIES COMPILE_OPTIONS "-Og;-Wno-psabi;-fno-sanitize=all")
convoy_gtest(rsa_multiplier SOURCES multiplier_test.cpp LIBRARIES rsa_rig rsa_stand_ins)

# The same cases for each code, of which AVX2 is the default.
convoy_gtest(rsa_code SOURCES operations_test.cpp faults_test.cpp kept_constants_test.cpp traces_test.cpp
             LIBRARIES rsa_rig rsa_stand_ins)
convoy_add_test(rsa_ifma COMMAND rsa_code_test ENVIRONMENT CONVOY_TEST_CODE=ifma)
set_tests_properties(rsa_ifma PROPERTIES SKIP_REGULAR_EXPRESSION "lacks the instructions")
convoy_add_test(rsa_ifma_stand_in COMMAND rsa_code_test --gtest_filter=-RsaTraces.*:RsaLarge*
                ENVIRONMENT CONVOY_TEST_CODE=ifma_stand_in)
convoy_add_test(rsa_ifma_stand_in_large COMMAND rsa_code_test --gtest_filter=RsaLarge*
                ENVIRONMENT CONVOY_TEST_CODE=ifma_stand_in CONVOY_TEST_ROUNDS=1 LABELS slow)
convoy_add_test(rsa_many_keys COMMAND rsa_code_test --gtest_filter=*ManyKeys* ENVIRONMENT CONVOY_TEST_KEYS=100000 LABELS slow)

convoy_constant_time_test(rsa_cpu_constant_time rsa_stand_ins)
