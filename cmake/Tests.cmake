# Declares tests. The engine's settings are fixed for the life of a process, so a test program runs once per route.

# RSA has no vector route without AVX2, so neither have the tests.
include(CheckCSourceRuns)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  check_c_source_runs([[int main(void) { return !__builtin_cpu_supports("avx2"); }]] CONVOY_HOST_HAS_AVX2)
endif()
if(CONVOY_HAS_VECTOR AND CONVOY_HOST_HAS_AVX2)
  set(CONVOY_TESTS_VECTOR ON)
endif()

# For tests that start many processes. The emulator starts far sooner than an OpenCL driver.
if(CONVOY_HAS_CUDA)
  set(CONVOY_QUICKEST_ROUTE cuda)
else()
  set(CONVOY_QUICKEST_ROUTE opencl)
endif()

# The emulator is slow, and a test that spoils or traces a launch must know which requests it holds.
set(CONVOY_WHOLE_LAUNCHES CONVOY_TUNE_LAUNCH_MS=600000)

# convoy_route_environment(OUT ROUTE): the variables that force every eligible call onto a route.
function(convoy_route_environment out route)
  set(environment CONVOY_BACKEND=${route} CONVOY_CROSSOVER=1 CONVOY_DEADLINE_MS=60000)
  if(route STREQUAL cuda)
    list(APPEND environment LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/test/emulator ${CONVOY_WHOLE_LAUNCHES})
  endif()
  set(${out} ${environment} PARENT_SCOPE)
endfunction()

# convoy_add_test(NAME COMMAND word... [ROUTES route...] [ENVIRONMENT NAME=VALUE...] [LABELS label...])
# Adds NAME, or NAME.ROUTE for each route that this build has, labelled with the route. On the route `cuda` it is
# NAME.cuda_emulator, since no GPU runs it. Tests labelled `slow` run only under `scripts/test --all`.
# scripts/gpu-check runs the programs of the GPU routes on a real card, unless they get the label `links_emulator`.
function(convoy_add_test name)
  cmake_parse_arguments(arg "" "" "COMMAND;ROUTES;ENVIRONMENT;LABELS" ${ARGN})
  if(NOT arg_ROUTES)
    list(GET arg_COMMAND 0 program)
    if(TARGET ${program})
      get_target_property(libraries ${program} LINK_LIBRARIES)
      if(cuda_emulator IN_LIST libraries)
        list(APPEND arg_LABELS links_emulator)
      endif()
    endif()
    add_test(NAME ${name} COMMAND ${arg_COMMAND})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${arg_ENVIRONMENT}" LABELS "${arg_LABELS}" TIMEOUT 900
                                            SKIP_RETURN_CODE 77)
  endif()
  foreach(route IN LISTS arg_ROUTES)
    if(route STREQUAL cuda AND NOT CONVOY_HAS_CUDA OR route STREQUAL vector AND NOT CONVOY_TESTS_VECTOR)
      continue()
    endif()
    convoy_route_environment(environment ${route})
    string(REPLACE cuda cuda_emulator suffix ${route})
    convoy_add_test(${name}.${suffix} COMMAND ${arg_COMMAND} ENVIRONMENT ${environment} ${arg_ENVIRONMENT}
                    LABELS ${route} ${arg_LABELS})
  endforeach()
endfunction()

# convoy_gtest(NAME SOURCES file... [LIBRARIES target...] [the options of convoy_add_test])
# Builds the GoogleTest program build/test/NAME_test and adds it.
function(convoy_gtest name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES;ROUTES;ENVIRONMENT;LABELS" ${ARGN})
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE test_support ${arg_LIBRARIES})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
  if(arg_SOURCES MATCHES ";")
    set_target_properties(${name}_test PROPERTIES UNITY_BUILD ${CONVOY_UNITY})
  endif()
  convoy_use_precompiled(test_headers ${name}_test)
  add_dependencies(${name}_test convoy)
  convoy_add_test(${name} COMMAND ${name}_test ROUTES ${arg_ROUTES} ENVIRONMENT ${arg_ENVIRONMENT} LABELS ${arg_LABELS})
endfunction()

# convoy_constant_time_test(NAME LIBRARY)
# Builds the folder's constant_time.cpp and runs it under Valgrind: as it is, and with the argument `leak`, which must be
# reported.
find_program(CONVOY_VALGRIND valgrind)
function(convoy_constant_time_test name library)
  if(NOT CONVOY_VALGRIND OR CONVOY_SANITIZE)
    return()
  endif()
  add_executable(${name} constant_time.cpp)
  target_link_libraries(${name} PRIVATE ${library})
  set(valgrind ${CONVOY_VALGRIND} --quiet --error-exitcode=1 $<TARGET_FILE:${name}>)
  convoy_add_test(${name} COMMAND ${valgrind})
  convoy_add_test(${name}_sees_a_leak COMMAND ${valgrind} leak)
  set_tests_properties(${name}_sees_a_leak PROPERTIES PASS_REGULAR_EXPRESSION "depends on uninitialised value")
endfunction()

# convoy_pytest(NAME FILES file... [ARGUMENTS word...] [the options of convoy_add_test])
# Adds tests that run other people's programs under Convoy. Such programs cannot load a sanitized or a foreign module.
find_program(CONVOY_PYTEST NAMES pytest-3 pytest)
find_program(CONVOY_OPENSSL openssl HINTS ${OPENSSL_INCLUDE_DIR}/../bin)
function(convoy_pytest name)
  cmake_parse_arguments(arg "" "" "FILES;ARGUMENTS;ROUTES;ENVIRONMENT;LABELS" ${ARGN})
  if(CONVOY_SANITIZE OR CMAKE_CROSSCOMPILING)
    return()
  endif()
  list(TRANSFORM arg_FILES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  convoy_add_test(${name}
                  COMMAND ${CONVOY_PYTEST} -q --build=${PROJECT_BINARY_DIR} --openssl=${CONVOY_OPENSSL} ${arg_ARGUMENTS}
                          ${arg_FILES}
                  ROUTES ${arg_ROUTES} ENVIRONMENT ${arg_ENVIRONMENT} LABELS ${arg_LABELS})
endfunction()
