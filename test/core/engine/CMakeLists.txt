add_library(batch_fakes OBJECT fakes.cpp)
convoy_use_precompiled(test_headers batch_fakes)
target_link_libraries(batch_fakes PUBLIC test_support)

convoy_gtest(batch SOURCES engine_test.cpp jobs_test.cpp arrays_test.cpp vector_test.cpp cpu_choice_test.cpp
             concurrency_test.cpp offload_test.cpp LIBRARIES batch_fakes)

# The simulation's own objects come first, so it takes neither system.cpp nor threads.cpp from the archive. Sanitizers
# cannot follow its fibres, and have an operator new of their own.
if(NOT CONVOY_SANITIZE)
  convoy_gtest(batch_memory SOURCES memory_test.cpp LIBRARIES batch_fakes)
  convoy_gtest(routing_simulated SOURCES simulated_system.cpp simulation.cpp routing_test.cpp LIBRARIES batch_fakes)
  set_source_files_properties(simulated_system.cpp simulation.cpp fakes.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()
