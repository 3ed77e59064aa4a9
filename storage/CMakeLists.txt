add_library(dovetail_storage STATIC)
dovetail_sources(dovetail_storage GLOB *.cpp EXCLUDE "^(baseline|extension)/")
dovetail_headers(dovetail_storage storage)
target_link_libraries(dovetail_storage PUBLIC dovetail_config SQLite::SQLite3 Threads::Threads)

# GraphQL matches patterns in time linear in the text.
find_library(RE2 re2 REQUIRED)
target_link_libraries(dovetail_storage PRIVATE ${RE2})

add_subdirectory(extension)
