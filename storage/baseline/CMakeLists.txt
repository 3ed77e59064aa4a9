add_library(dovetail_baseline STATIC)
dovetail_sources(dovetail_baseline GLOB *.cpp)
target_link_libraries(dovetail_baseline PUBLIC dovetail_storage)
