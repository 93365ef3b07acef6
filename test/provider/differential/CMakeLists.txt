# It is not linked with Convoy, so that it can be given a module that was built against another OpenSSL.
add_executable(transcript main.cpp key_steps.cpp operation_steps.cpp seeded_random.cpp world.cpp)
target_include_directories(transcript PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(transcript PRIVATE OpenSSL::Crypto)
target_compile_definitions(transcript PRIVATE OPENSSL_SUPPRESS_DEPRECATED)
set_target_properties(transcript PROPERTIES UNITY_BUILD ${CONVOY_UNITY} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)

convoy_pytest(differential FILES test_differential.py)
