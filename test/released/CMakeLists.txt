convoy_gtest(released SOURCES released_test.cpp LIBRARIES convoy nlohmann_json::nlohmann_json
             ENVIRONMENT RELEASED_SAMPLES=${CMAKE_CURRENT_SOURCE_DIR} RELEASED_MODULE=${PROJECT_BINARY_DIR}/convoy.so)
