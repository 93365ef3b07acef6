# Included by test/versions/run just after project(), to make its extra builds cheap.

# Nearly all of an unoptimised build goes on the standard headers.
function(precompile_headers)
  set(standard <algorithm> <array> <atomic> <condition_variable> <functional> <list> <map> <memory> <mutex> <optional>
               <span> <stdexcept> <string> <thread> <vector>)
  target_precompile_headers(convoy_core PRIVATE ${standard})
  target_precompile_headers(convoy_objects REUSE_FROM convoy_core)
  target_precompile_headers(test_support PRIVATE ${standard} <random> <gtest/gtest.h>)
  foreach(target IN LISTS CONVOY_QUICK_TARGETS)
    target_precompile_headers(${target} REUSE_FROM test_support)
    # As the header was compiled.
    target_compile_options(${target} PRIVATE -fPIC)
    target_compile_definitions(${target} PRIVATE $<TARGET_PROPERTY:test_support,COMPILE_DEFINITIONS>)
  endforeach()
endfunction()
cmake_language(DEFER CALL precompile_headers)

# The distribution has GoogleTest's libraries only for this machine, but it also installs their source.
if(CMAKE_CROSSCOMPILING)
  include(FetchContent)
  set(BUILD_GMOCK OFF)
  FetchContent_Declare(GTest SOURCE_DIR /usr/src/googletest OVERRIDE_FIND_PACKAGE)
endif()
