# The product's own objects with a saboteur among them, to show that the harness can fail.
set(engine_run _ZN6convoy6engine6Engine3runERKNS0_8WorkloadERNS0_4TaskE)
add_library(sabotaged MODULE saboteur.cpp)
target_compile_definitions(sabotaged PRIVATE ENGINE_RUN="${engine_run}")
target_link_libraries(sabotaged PRIVATE convoy_objects)
target_link_options(sabotaged PRIVATE LINKER:--wrap=${engine_run} LINKER:-z,nodelete LINKER:--no-undefined)
set_target_properties(sabotaged PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)
set(MODULE ${CMAKE_CURRENT_BINARY_DIR}/sabotaged.so)
configure_file(${PROJECT_SOURCE_DIR}/cmake/convoy.cnf.in sabotaged.cnf @ONLY)

convoy_pytest(harness FILES test_evp.py test_ssl.py ARGUMENTS --capture=no ROUTES cuda opencl vector LABELS slow)
