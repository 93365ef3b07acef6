if(OPENSSL_VERSION VERSION_GREATER_EQUAL 3.5)
  convoy_gtest(messages SOURCES message_test.cpp secret_key_test.cpp tls_groups_test.cpp ../applications/signing.cpp
               LIBRARIES OpenSSL::SSL ROUTES cuda opencl vector)
endif()

if(NOT CONVOY_SANITIZE)
  foreach(version 3.0.0 3.5 4.0 aarch64)
    convoy_add_test(version_${version} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} ${version}
                    ROUTES ${CONVOY_QUICKEST_ROUTE} LABELS slow)
  endforeach()
endif()
