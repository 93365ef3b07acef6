# The modules of a benchmark, not a test: see the script host_cost.
set(finder_for _ZN6convoy7runtime10finder_forERKNS0_8SettingsE)
add_library(instant MODULE instant_device.cpp)
target_compile_definitions(instant PRIVATE FINDER_FOR="${finder_for}")
target_link_libraries(instant PRIVATE convoy_objects)
target_link_options(instant PRIVATE LINKER:--wrap=${finder_for} LINKER:-z,nodelete LINKER:--no-undefined)
set_target_properties(instant PROPERTIES CXX_VISIBILITY_PRESET hidden)

add_library(verify_meter MODULE verify_meter.c)
target_link_libraries(verify_meter PRIVATE OpenSSL::Crypto ${CMAKE_DL_LIBS})

foreach(module instant verify_meter)
  target_compile_options(${module} PRIVATE -O2)
  set_target_properties(${module} PROPERTIES PREFIX "")
endforeach()

# For the script service_cost.
add_executable(instant_service instant_device.cpp ../core/service/bare_service.cpp)
target_compile_definitions(instant_service PRIVATE FINDER_FOR="${finder_for}")
target_compile_options(instant_service PRIVATE -O2)
target_link_libraries(instant_service PRIVATE convoy_serve)
target_link_options(instant_service PRIVATE LINKER:--wrap=${finder_for})

if(CONVOY_PYTHON AND CONVOY_TESTS_VECTOR)
  convoy_pytest(real_programs FILES test_real_programs.py LABELS slow)
endif()

if(CONVOY_HAS_CUDA)
  add_executable(batch_cost batch_cost.cpp instant_runner.cpp)
  target_compile_definitions(batch_cost PRIVATE FINDER_FOR="${finder_for}")
  target_compile_options(batch_cost PRIVATE -O1)
  target_link_libraries(batch_cost PRIVATE convoy_objects -Wl,--no-as-needed cuda_emulator)
  target_link_options(batch_cost PRIVATE LINKER:--wrap=${finder_for})
endif()
