if(NOT CONVOY_HAS_CUDA)
  return()
endif()

convoy_gtest(faults SOURCES faults_test.cpp devices_test.cpp LIBRARIES traffic cuda_emulator ROUTES cuda
             ENVIRONMENT GTEST_FILTER=-Slow/*)
convoy_add_test(faults_slow COMMAND faults_test --gtest_filter=Slow/* ROUTES cuda LABELS slow)
