add_library(dovetail_messages STATIC)
dovetail_sources(dovetail_messages GLOB *.cpp)
dovetail_headers(dovetail_messages messages)
find_library(SECP256K1 secp256k1 REQUIRED)
find_library(CSV csv REQUIRED)
target_link_libraries(dovetail_messages PUBLIC Boost::headers nlohmann_json::nlohmann_json
                                        PRIVATE OpenSSL::Crypto ${SECP256K1} ${CSV})
set_source_files_properties(release.cpp PROPERTIES
                            COMPILE_DEFINITIONS DOVETAIL_VERSION="${PROJECT_VERSION}")
