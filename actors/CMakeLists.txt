add_library(dovetail_actors STATIC)
dovetail_sources(dovetail_actors GLOB *.cpp)
dovetail_headers(dovetail_actors actors)
target_link_libraries(dovetail_actors PUBLIC dovetail_storage PRIVATE CAF::core)
