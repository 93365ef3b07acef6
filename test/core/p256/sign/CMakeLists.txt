add_library(p256_signing_stand_in STATIC stand_in_signing.cpp)
target_link_libraries(p256_signing_stand_in PUBLIC p256_stand_ins)
target_compile_options(p256_signing_stand_in PRIVATE -O1 -fno-inline -fno-sanitize=all -Wno-psabi)

convoy_gtest(p256_sign SOURCES signatures_test.cpp LIBRARIES p256_cases p256_signing_stand_in)
convoy_constant_time_test(p256_sign_constant_time p256_signing_stand_in)

# A sanitizer changes the frames and the timing, and has an allocator of its own.
if(CONVOY_HOST_HAS_AVX2 AND NOT CONVOY_SANITIZE)
  convoy_gtest(p256_sign_traces SOURCES traces_test.cpp ENVIRONMENT GTEST_FILTER=-*.Steps*)
  convoy_add_test(p256_sign_steps COMMAND p256_sign_traces_test --gtest_filter=*.Steps* LABELS slow)
  convoy_gtest(p256_sign_timing SOURCES timing_test.cpp LABELS slow)
  set_source_files_properties(timing_test.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)

  find_program(CONVOY_CLANGXX clang++)
  if(CONVOY_CLANGXX AND CONVOY_VALGRIND)
    set(tools CONVOY_TEST_CLANG=${CONVOY_CLANGXX} CONVOY_TEST_VALGRIND=${CONVOY_VALGRIND}
        CONVOY_TEST_LIBRARIES=$<TARGET_FILE:p256_stand_ins>:$<TARGET_FILE:convoy_core>:${OPENSSL_CRYPTO_LIBRARY})
    convoy_pytest(p256_sign_calls FILES test_compilers.py ARGUMENTS -k var ENVIRONMENT ${tools})
    convoy_pytest(p256_sign_clang FILES test_compilers.py ARGUMENTS -k valgrind ENVIRONMENT ${tools} LABELS slow)
  endif()
endif()
