# A sanitizer has its own malloc, and the module then shares the tests' C++ runtime.
if(NOT CONVOY_HAS_STATIC_RUNTIME)
  return()
endif()

add_library(failing_allocator OBJECT allocator.c)
target_include_directories(failing_allocator PUBLIC ${PROJECT_SOURCE_DIR})

set(no_file OPENSSL_CONF=/dev/null)
set(cpu ${no_file} CONVOY_BACKEND=none)
convoy_gtest(shortage SOURCES shortage_test.cpp sweep.cpp samples.cpp api_calls.cpp evp_calls.cpp
             LIBRARIES failing_allocator convoy ROUTES vector ENVIRONMENT ${no_file})
convoy_add_test(shortage.cpu COMMAND shortage_test ENVIRONMENT ${cpu})
convoy_add_test(shortage_shared_descriptor COMMAND shortage_test --gtest_filter=*/EvpEcdsaVerify ROUTES vector
                ENVIRONMENT ${no_file} CONVOY_WAIT_DESCRIPTOR=shared)
convoy_add_test(shortage_silent_allocator COMMAND shortage_test --gtest_filter=*Array*/P256*:*Array*/R*
                ENVIRONMENT ${cpu} CONVOY_TEST_SILENT_ALLOCATOR=1)
convoy_add_test(shortage_longer.cpu COMMAND shortage_test --gtest_filter=*Process*
                ENVIRONMENT ${cpu} CONVOY_TEST_SWEEP_SECONDS=1 LABELS slow)
# In full, since a process learns only once how OpenSSL copies keys, and few of those allocations matter.
convoy_add_test(shortage_with_changed_key.cpu COMMAND shortage_test --gtest_filter=*Process*/EvpChangedKey
                ENVIRONMENT ${cpu} CONVOY_TEST_SWEEP_SECONDS=60 LABELS slow)

if(CONVOY_HAS_CUDA)
  # The emulator is loaded from the start, so that its own thread-local storage is there already.
  target_link_libraries(shortage_test PRIVATE -Wl,--no-as-needed cuda_emulator)
  convoy_add_test(shortage COMMAND shortage_test --gtest_filter=*Array*:*Process*-*/Ra* ROUTES cuda
                  ENVIRONMENT ${no_file})
  convoy_add_test(shortage_longer COMMAND shortage_test --gtest_filter=*Lone*:*Thread*:*Tables* ROUTES cuda
                  ENVIRONMENT ${no_file} CONVOY_TEST_SWEEP_SECONDS=0.3 LABELS slow)
endif()

add_executable(c_host c_host.c)
target_link_libraries(c_host PRIVATE failing_allocator OpenSSL::Crypto Threads::Threads)
add_dependencies(c_host convoy)
convoy_add_test(shortage_in_c_host COMMAND c_host ${PROJECT_BINARY_DIR}/convoy.cnf ROUTES vector)
convoy_add_test(shortage_in_c_host.cpu COMMAND c_host ${PROJECT_BINARY_DIR}/convoy.cnf ENVIRONMENT CONVOY_BACKEND=none)
