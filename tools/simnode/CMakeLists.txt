add_library(dovetail_simnode STATIC)
dovetail_sources(dovetail_simnode GLOB *.cpp)
dovetail_headers(dovetail_simnode tools/simnode)
target_link_libraries(dovetail_simnode PUBLIC dovetail_config Threads::Threads)
