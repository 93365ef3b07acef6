convoy_gtest(applications SOURCES hsm.cpp changed_keys_test.cpp custom_methods_test.cpp digest_parameters_test.cpp
             keys_test.cpp lifetime_test.cpp neighbours_test.cpp signing.cpp ROUTES cuda opencl vector)
# Applications still hold keys in the deprecated types.
target_compile_definitions(applications_test PRIVATE OPENSSL_SUPPRESS_DEPRECATED)

# OpenSSL calls back as it frees a library context, and only a memory checker sees what that touches.
if(CONVOY_VALGRIND AND NOT CONVOY_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  convoy_add_test(lifetimes_under_valgrind ROUTES vector
                  COMMAND ${CONVOY_VALGRIND} --quiet --error-exitcode=1 $<TARGET_FILE:applications_test>
                          --gtest_filter=*LateKeys*/EC:*TwoLibraryContexts*/EC_ConvoyFirst)
endif()

add_library(token MODULE token.cpp)
target_include_directories(token PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(token PRIVATE OPENSSL_SUPPRESS_DEPRECATED)
target_link_libraries(token PRIVATE OpenSSL::Crypto)
add_dependencies(applications_test token)

add_library(witness MODULE witness.c)
set_target_properties(token witness PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)

cmake_path(GET OPENSSL_CRYPTO_LIBRARY PARENT_PATH libraries)
if(EXISTS ${libraries}/libcrypto.a AND NOT CONVOY_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_executable(static_host static_host.c)
  target_include_directories(static_host PRIVATE ${OPENSSL_INCLUDE_DIR})
  target_link_libraries(static_host PRIVATE ${libraries}/libcrypto.a Threads::Threads ${CMAKE_DL_LIBS})
  convoy_add_test(static_host COMMAND static_host ENVIRONMENT OPENSSL_CONF=${PROJECT_BINARY_DIR}/convoy.cnf)
endif()

convoy_pytest(commands FILES test_commands.py ROUTES ${CONVOY_QUICKEST_ROUTE})
convoy_pytest(tls FILES test_tls.py ROUTES ${CONVOY_QUICKEST_ROUTE} LABELS slow)
convoy_pytest(clients FILES test_clients.py ROUTES ${CONVOY_QUICKEST_ROUTE} LABELS slow)
convoy_pytest(haproxy FILES test_haproxy.py ROUTES ${CONVOY_QUICKEST_ROUTE} LABELS slow)
convoy_pytest(tpm FILES test_tpm.py LABELS slow)
convoy_pytest(nginx FILES test_nginx.py ROUTES ${CONVOY_QUICKEST_ROUTE} LABELS slow)
convoy_pytest(sshd FILES test_sshd.py LABELS slow)
convoy_pytest(squid FILES test_squid.py LABELS slow)
