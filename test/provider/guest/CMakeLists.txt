# The sanitizers have threads and system calls of their own, and qemu-user has no seccomp.
if(CONVOY_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

convoy_gtest(guest SOURCES cancellation_test.cpp ending_test.cpp sandbox_test.cpp
             ../applications/signing.cpp LIBRARIES traffic ENVIRONMENT GTEST_FILTER=LoneCaller.*:SandboxedJobs.*:Cancellation.*)
convoy_add_test(guest COMMAND guest_test ROUTES cuda ENVIRONMENT GTEST_FILTER=-LoneCaller.*:SandboxedJobs.*)
convoy_add_test(guest COMMAND guest_test ROUTES opencl ENVIRONMENT GTEST_FILTER=-LoneCaller.*:SandboxedJobs.* LABELS slow)

convoy_add_test(no_guarded_statics COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/no_guarded_statics ${CMAKE_NM}
                $<TARGET_FILE:convoy_core> $<TARGET_FILE:convoy_provider>)
