# qemu-user starts no further programs of its own kind.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

add_executable(bare_service bare_service.cpp)
target_link_libraries(bare_service PRIVATE convoy_serve)
set_target_properties(bare_service PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)

if(CONVOY_TESTS_VECTOR)
  convoy_gtest(service SOURCES rig.cpp client_test.cpp mock_test.cpp server_test.cpp
               LIBRARIES traffic rsa_calls convoy convoy_provider ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0)
  add_dependencies(service_test bare_service)
  convoy_add_test(service_restarts COMMAND service_test --gtest_filter=*KilledAndRestarted LABELS slow
                  ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0 CONVOY_TEST_RESTARTS=100)
  convoy_pytest(service_command FILES test_command.py)
endif()

# The algorithms' own tests, with the device in a service.
function(through_service name route)
  if(route STREQUAL cuda AND NOT CONVOY_HAS_CUDA OR route STREQUAL vector AND NOT CONVOY_TESTS_VECTOR)
    return()
  endif()
  convoy_route_environment(environment ${route})
  string(REPLACE cuda cuda_emulator device ${route})
  convoy_add_test(${name}.service_on_${device} ENVIRONMENT ${environment} CONVOY_LOG=none
                  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/through_service $<TARGET_FILE:bare_service>
                          $<TARGET_FILE:${name}_test> ${ARGN})
endfunction()

through_service(ecdsa vector)
through_service(rsa vector --gtest_filter=-Large/*)
through_service(estate_routes cuda)
through_service(rapid_auth cuda)
if(CONVOY_HAS_STATIC_RUNTIME)
  through_service(shortage cuda --gtest_filter=*Array*)
endif()
if(NOT CONVOY_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  through_service(secrets vector --gtest_filter=*/RSA)
endif()

if(CONVOY_TESTS_VECTOR)
  convoy_add_test(examples.service_on_vector ENVIRONMENT CONVOY_CROSSOVER=1 CONVOY_DEADLINE_MS=60000 CONVOY_BACKEND=vector
                  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/through_service $<TARGET_FILE:bare_service>
                          ${PROJECT_SOURCE_DIR}/test/examples/routes_test.sh ${PROJECT_BINARY_DIR})
endif()

convoy_pytest(service_servers FILES test_servers.py ROUTES cuda opencl LABELS slow)
