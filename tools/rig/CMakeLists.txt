# What the benchmark shares with the end-to-end tests.
add_library(dovetail_rig STATIC)
dovetail_sources(dovetail_rig GLOB *.cpp)
dovetail_headers(dovetail_rig tools/rig)
target_link_libraries(dovetail_rig PUBLIC dovetail_simnode dovetail_storage)
target_link_libraries(dovetail_rig PRIVATE OpenSSL::SSL)
