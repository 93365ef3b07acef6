find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/Tests.cmake)

# Tests spend their time in the library, so they are compiled for a quick build.
add_compile_options(-O0)
convoy_precompile(test_headers <random> <set> <gtest/gtest.h>)
target_link_libraries(test_headers PRIVATE GTest::gtest)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC convoy_core GTest::gtest_main)
convoy_use_precompiled(test_headers test_support)
set_target_properties(test_support PROPERTIES UNITY_BUILD ${CONVOY_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(test_support PRIVATE CONVOY_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                CONVOY_BUILD_DIR="${PROJECT_BINARY_DIR}")

file(GLOB_RECURSE suites CONFIGURE_DEPENDS CMakeLists.txt)
list(REMOVE_ITEM suites ${CMAKE_CURRENT_LIST_FILE})
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

# A missing tool leaves its tests out without a word, which CI must not take for a pass.
if(CONVOY_NEEDS_EVERY_TEST)
  foreach(tool NVCC SASS_TOOLS VALGRIND PYTEST NODE CLANG CLANGXX WASM_LD OCLGRIND MESA)
    if(NOT CONVOY_${tool})
      message(FATAL_ERROR "CONVOY_${tool} was not found, so some tests would be left out. Run scripts/setup --all")
    endif()
  endforeach()
endif()
