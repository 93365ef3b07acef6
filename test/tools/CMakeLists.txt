set(report_sources bench/plot.cpp bench/report.cpp bench/table.cpp text.cpp)
list(TRANSFORM report_sources PREPEND ${PROJECT_SOURCE_DIR}/tools/)
convoy_gtest(bench_report SOURCES report_test.cpp ${report_sources})

add_executable(min_protocol min_protocol.c)
target_link_libraries(min_protocol PRIVATE OpenSSL::SSL)
add_executable(server_steps server_steps.c)
target_link_libraries(server_steps PRIVATE convoy Threads::Threads)
set_target_properties(min_protocol server_steps PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
add_library(key_maker MODULE key_maker.c)
target_link_libraries(key_maker PRIVATE OpenSSL::Crypto)
set_target_properties(key_maker PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)

convoy_pytest(command FILES test_doctor.py test_run.py)
convoy_pytest(settings FILES test_settings.py)
convoy_pytest(live_stats FILES test_stats.py)
convoy_pytest(monitoring FILES test_monitoring.py LABELS slow)
convoy_pytest(bench FILES test_bench.py)
# The consumers are built with this build's own tools.
convoy_pytest(install FILES test_install.py
              ENVIRONMENT CMAKE=${CMAKE_COMMAND} CC=${CMAKE_C_COMPILER} OPENSSL_ROOT_DIR=${OPENSSL_INCLUDE_DIR}/..)
if(CONVOY_HAS_CUDA)
  convoy_pytest(gpu_check FILES test_gpu_check.py LABELS slow)
endif()
