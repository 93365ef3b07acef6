# The test replaces free, as the sanitizers do, and reads all of the process's memory.
if(NOT CONVOY_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_library(memory_search OBJECT memory_search.cpp)
  target_include_directories(memory_search PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(memory_search PRIVATE -O2)
  convoy_gtest(secrets SOURCES secrets_test.cpp ../applications/signing.cpp LIBRARIES convoy memory_search
               ROUTES vector cuda)
  target_compile_definitions(secrets_test PRIVATE OPENSSL_SUPPRESS_DEPRECATED)
  convoy_add_test(secrets.cpu COMMAND secrets_test ENVIRONMENT CONVOY_BACKEND=none LABELS slow)
  convoy_add_test(secrets COMMAND secrets_test ROUTES opencl LABELS slow)
endif()
