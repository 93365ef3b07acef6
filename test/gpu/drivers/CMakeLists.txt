convoy_pytest(nvcc FILES test_nvcc.py ENVIRONMENT CMAKE=${CMAKE_COMMAND})

if(NOT CONVOY_HAS_CUDA)
  return()
endif()

add_library(opencl_stand_in MODULE opencl_stand_in.c)
target_link_libraries(opencl_stand_in PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(opencl_stand_in PRIVATE -fno-sanitize=all)
set_target_properties(opencl_stand_in PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)

convoy_gtest(stand_in_drivers SOURCES finders_test.cpp LIBRARIES traffic convoy_provider cuda_emulator
             ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/test/emulator)
add_dependencies(stand_in_drivers_test opencl_stand_in)

convoy_pytest(readme_commands FILES test_readme_commands.py LABELS slow)
