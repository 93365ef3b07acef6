# It is not linked with Convoy, so that it can be given a module that was built against another OpenSSL.
add_executable(transcript main.cpp context_steps.cpp key_steps.cpp operation_steps.cpp seeded_random.cpp world.cpp)
target_include_directories(transcript PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(transcript PRIVATE OpenSSL::Crypto)
target_compile_definitions(transcript PRIVATE OPENSSL_SUPPRESS_DEPRECATED)
set_target_properties(transcript PROPERTIES UNITY_BUILD ${CONVOY_UNITY} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
add_dependencies(transcript convoy)

convoy_pytest(differential FILES test_differential.py ARGUMENTS -k keys)

# The transcript is the only program that these run, so a sanitized build can have them too.
if(NOT CMAKE_CROSSCOMPILING)
  set(contexts ${CONVOY_PYTEST} -q --build=${PROJECT_BINARY_DIR} -k contexts ${CMAKE_CURRENT_SOURCE_DIR}/test_differential.py)
  convoy_add_test(contexts COMMAND ${contexts} ROUTES opencl cuda vector)
  convoy_add_test(contexts.cpu COMMAND ${contexts} ENVIRONMENT CONVOY_BACKEND=none)
endif()
