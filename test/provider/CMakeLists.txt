convoy_gtest(ecdsa SOURCES ecdsa_test.cpp api_test.cpp LIBRARIES convoy ROUTES opencl cuda vector)
convoy_add_test(ecdsa.cpu COMMAND ecdsa_test ENVIRONMENT CONVOY_BACKEND=none)

convoy_gtest(ecdsa_sign SOURCES ecdsa_sign_test.cpp LIBRARIES convoy p256_cases ROUTES vector ${CONVOY_QUICKEST_ROUTE})
convoy_add_test(ecdsa_sign.cpu COMMAND ecdsa_sign_test ENVIRONMENT CONVOY_BACKEND=none)
convoy_add_test(ecdsa_sign_on_avx2 COMMAND ecdsa_sign_test ROUTES vector ENVIRONMENT CONVOY_VECTOR_CODE=avx2)

convoy_gtest(provider SOURCES keys_test.cpp settings_test.cpp LIBRARIES convoy_provider)

convoy_gtest(pausing SOURCES pausing_test.cpp ROUTES ${CONVOY_QUICKEST_ROUTE})
foreach(value always never)
  convoy_add_test(pausing_${value} COMMAND pausing_test ROUTES ${CONVOY_QUICKEST_ROUTE}
                  ENVIRONMENT CONVOY_PAUSE_JOBS=${value})
endforeach()

convoy_add_test(speed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/speed ${PROJECT_BINARY_DIR} ROUTES opencl cuda)
convoy_add_test(no_device COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/no_device ${PROJECT_BINARY_DIR})
