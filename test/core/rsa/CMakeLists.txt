add_library(rsa_calls STATIC calls.cpp)
convoy_use_precompiled(test_headers rsa_calls)
target_link_libraries(rsa_calls PUBLIC test_support)

convoy_gtest(rsa SOURCES signature_test.cpp encryption_test.cpp keys_test.cpp nist_test.cpp api_test.cpp
             LIBRARIES rsa_calls convoy ROUTES opencl cuda vector ENVIRONMENT GTEST_FILTER=-Large/*)
# Applications still hold keys in the deprecated types.
target_compile_options(rsa_test PRIVATE -Wno-deprecated-declarations)
convoy_add_test(rsa.cpu COMMAND rsa_test ENVIRONMENT CONVOY_BACKEND=none GTEST_FILTER=-Large/*)
convoy_add_test(rsa_large COMMAND rsa_test --gtest_filter=Large/* ROUTES opencl cuda vector LABELS slow)

convoy_gtest(rsa_parts SOURCES parts_test.cpp LIBRARIES convoy_provider ROUTES cuda)
convoy_add_test(rsa_parts.cpu COMMAND rsa_parts_test ENVIRONMENT CONVOY_BACKEND=none)
convoy_gtest(rsa_memory SOURCES memory_test.cpp LIBRARIES convoy ROUTES vector)
convoy_add_test(rsa_memory.cpu COMMAND rsa_memory_test ENVIRONMENT CONVOY_BACKEND=none)
if(CONVOY_HAS_CUDA)
  convoy_gtest(rsa_faults SOURCES emulator_test.cpp LIBRARIES rsa_calls cuda_emulator ROUTES cuda)
endif()

set(speed ${CMAKE_CURRENT_SOURCE_DIR}/speed ${PROJECT_BINARY_DIR})
convoy_add_test(rsa_speed COMMAND ${speed} 32 rsa2048 ROUTES opencl cuda)
convoy_add_test(rsa_speed_2048 COMMAND ${speed} 900 rsa2048 ROUTES opencl vector LABELS slow)
foreach(bits 3072 4096)
  convoy_add_test(rsa_speed_${bits} COMMAND ${speed} 32 rsa${bits} ROUTES opencl LABELS slow)
endforeach()

convoy_constant_time_test(rsa_padding_constant_time convoy_provider)
