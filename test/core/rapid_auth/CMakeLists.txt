convoy_gtest(rapid_auth SOURCES scheme_test.cpp LIBRARIES convoy ROUTES opencl cuda vector)
convoy_add_test(rapid_auth.cpu COMMAND rapid_auth_test ENVIRONMENT CONVOY_BACKEND=none)

convoy_gtest(rapid_auth_tokens SOURCES tokens_test.cpp LIBRARIES convoy ENVIRONMENT CONVOY_BACKEND=none)
convoy_add_test(rapid_auth_tokens.full COMMAND rapid_auth_tokens_test --gtest_filter=*NoTokenRepeats*
                ENVIRONMENT CONVOY_BACKEND=vector CONVOY_TEST_SIGNATURES=100000 LABELS slow)

convoy_gtest(rapid_auth_lifetime SOURCES lifetime_test.cpp LIBRARIES traffic ROUTES vector)
convoy_add_test(rapid_auth_lifetime.cpu COMMAND rapid_auth_lifetime_test ENVIRONMENT CONVOY_BACKEND=none)

if(CONVOY_HAS_CUDA)
  convoy_gtest(rapid_auth_faults SOURCES fault_test.cpp LIBRARIES convoy cuda_emulator ROUTES cuda)
endif()
if(NOT CONVOY_SANITIZE) # A sanitizer has its own `free`.
  convoy_gtest(rapid_auth_wiping SOURCES wiping_test.cpp LIBRARIES convoy ENVIRONMENT CONVOY_BACKEND=none)
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(model ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/model_test.py)
if(NOT CONVOY_SANITIZE)
  convoy_add_test(rapid_auth_model COMMAND ${model} $<TARGET_FILE_DIR:convoy> ROUTES opencl cuda vector)
  convoy_add_test(rapid_auth_model.cpu COMMAND ${model} $<TARGET_FILE_DIR:convoy> ENVIRONMENT CONVOY_BACKEND=none)
endif()
