convoy_add_test(examples COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/routes_test.sh ${PROJECT_BINARY_DIR} ROUTES none vector)
convoy_add_test(roadside_input COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/input_test.sh ${PROJECT_BINARY_DIR} ROUTES none)
convoy_add_test(rapid_auth_example COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/rapid_auth_test.sh ${PROJECT_BINARY_DIR}
                ROUTES none)
