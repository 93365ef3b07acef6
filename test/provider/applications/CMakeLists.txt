convoy_gtest(applications SOURCES hsm.cpp changed_keys_test.cpp custom_methods_test.cpp digest_parameters_test.cpp
             keys_test.cpp lifetime_test.cpp neighbours_test.cpp signing.cpp ROUTES cuda opencl vector)
# Applications still hold keys in the deprecated types.
target_compile_definitions(applications_test PRIVATE OPENSSL_SUPPRESS_DEPRECATED)

add_library(token MODULE token.cpp)
target_include_directories(token PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(token PRIVATE OPENSSL_SUPPRESS_DEPRECATED)
target_link_libraries(token PRIVATE OpenSSL::Crypto)
add_dependencies(applications_test token)

add_library(witness MODULE witness.c)
set_target_properties(token witness PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)

convoy_pytest(commands FILES test_commands.py ROUTES ${CONVOY_QUICKEST_ROUTE})
convoy_pytest(tls FILES test_tls.py ROUTES ${CONVOY_QUICKEST_ROUTE} LABELS slow)
convoy_pytest(clients FILES test_clients.py ROUTES ${CONVOY_QUICKEST_ROUTE} LABELS slow)
convoy_pytest(haproxy FILES test_haproxy.py ROUTES ${CONVOY_QUICKEST_ROUTE} LABELS slow)
convoy_pytest(tpm FILES test_tpm.py LABELS slow)
convoy_pytest(nginx FILES test_nginx.py ROUTES ${CONVOY_QUICKEST_ROUTE} LABELS slow)
convoy_pytest(sshd FILES test_sshd.py LABELS slow)
convoy_pytest(squid FILES test_squid.py LABELS slow)
