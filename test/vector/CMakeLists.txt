if(NOT CONVOY_HAS_VECTOR)
  return()
endif()

# A program that links these objects takes nothing from crypto_mb's archive.
add_library(crypto_mb_stand_in OBJECT stand_in.cpp)
target_link_libraries(crypto_mb_stand_in PRIVATE convoy_core crypto_mb)
target_compile_options(crypto_mb_stand_in PRIVATE -O1)

# The module once more, over the stand-in. See convoy_route_environment.
add_library(convoy_over_stand_in SHARED)
target_link_libraries(convoy_over_stand_in PRIVATE convoy_objects crypto_mb_stand_in)
foreach(property LINK_OPTIONS VERSION SOVERSION)
  get_target_property(value convoy ${property})
  set_target_properties(convoy_over_stand_in PROPERTIES ${property} "${value}")
endforeach()
set_target_properties(convoy_over_stand_in PROPERTIES OUTPUT_NAME convoy LIBRARY_OUTPUT_DIRECTORY ${CONVOY_STAND_IN_DIR})
set(MODULE ${CONVOY_STAND_IN_DIR}/convoy.so)
configure_file(${PROJECT_SOURCE_DIR}/cmake/convoy.cnf.in ${CONVOY_STAND_IN_DIR}/convoy.cnf @ONLY)
file(CREATE_LINK libconvoy.so.${PROJECT_VERSION_MAJOR} ${MODULE} SYMBOLIC)
add_dependencies(test_support convoy_over_stand_in)

# The same cases run over the library, which skips them without AVX-512 IFMA, and over the stand-in.
add_library(lane_tests OBJECT rsa_test.cpp)
convoy_use_precompiled(test_headers lane_tests)
target_link_libraries(lane_tests PUBLIC rsa_rig)
set_target_properties(lane_tests PROPERTIES UNITY_BUILD ${CONVOY_UNITY})
convoy_gtest(lanes LIBRARIES lane_tests)
set_tests_properties(lanes PROPERTIES SKIP_REGULAR_EXPRESSION "has no AVX-512 IFMA")
convoy_gtest(lanes_stand_in SOURCES fault_test.cpp LIBRARIES lane_tests crypto_mb_stand_in)

find_program(CONVOY_VALGRIND valgrind)
if(CONVOY_VALGRIND AND NOT CONVOY_SANITIZE)
  add_executable(lanes_constant_time constant_time.cpp)
  target_link_libraries(lanes_constant_time PRIVATE crypto_mb_stand_in convoy_core)
  convoy_add_test(lanes_constant_time COMMAND ${CONVOY_VALGRIND} --quiet --error-exitcode=1
                  $<TARGET_FILE:lanes_constant_time>)
endif()
