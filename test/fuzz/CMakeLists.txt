find_program(CONVOY_CLANGXX clang++)
if(NOT CONVOY_CLANGXX OR CONVOY_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

# fuzz(NAME RUNS source...): the sources are those to instrument. The rest comes from the usual build.
function(fuzz name runs)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  convoy_add_test(fuzz_${name} LABELS slow
                  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${CMAKE_CURRENT_BINARY_DIR}/${name} ${runs}
                          ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp ${ARGN} $<TARGET_FILE:test_support>
                          $<TARGET_FILE:convoy_provider> $<TARGET_FILE:convoy_core>
                          $<TARGET_FILE:GTest::gtest> $<TARGET_FILE:OpenSSL::Crypto>
                  ENVIRONMENT CXX=${CONVOY_CLANGXX})
endfunction()

fuzz(p256_encodings 300000 core/p256/encoding.cpp)
fuzz(settings 100000 provider/runtime/settings.cpp provider/runtime/values.cpp)
fuzz(rsa_paddings 10000 core/rsa/oaep.cpp core/rsa/pkcs1.cpp core/rsa/pss.cpp)
fuzz(rapid_auth_key 20000 core/rapid_auth/public_key.cpp)
fuzz(service_requests 20000 core/service/messages.cpp core/rsa/transfer.cpp core/estate/workload.cpp)
fuzz(service_answers 200000 core/service/messages.cpp)
