convoy_add_test(carries COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_test.sh ${CMAKE_COMMAND}
                                ${PROJECT_SOURCE_DIR}/cmake/check_carries.cmake)
