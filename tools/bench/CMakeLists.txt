# What the benchmark shares with the end-to-end tests.
add_library(dovetail_rig STATIC)
dovetail_sources(dovetail_rig GLOB rig/*.cpp)
dovetail_headers(dovetail_rig tools/bench/rig)
target_link_libraries(dovetail_rig PUBLIC dovetail_simnode dovetail_storage)

add_subdirectory(${PROJECT_SOURCE_DIR}/storage/baseline baseline)

add_executable(dovetail_bench)
dovetail_sources(dovetail_bench GLOB *.cpp EXCLUDE "^rig/")
dovetail_headers(dovetail_bench tools/bench)
target_link_libraries(dovetail_bench PRIVATE dovetail_baseline dovetail_rig CLI11::CLI11
                                             OpenSSL::Crypto)
add_dependencies(dovetail_bench dovetail)
