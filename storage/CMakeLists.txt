add_library(dovetail_storage STATIC)
dovetail_sources(dovetail_storage GLOB *.cpp EXCLUDE "^(baseline|extension)/")
dovetail_headers(dovetail_storage storage)
target_link_libraries(dovetail_storage PUBLIC dovetail_config SQLite::SQLite3 Threads::Threads)

add_subdirectory(extension)
