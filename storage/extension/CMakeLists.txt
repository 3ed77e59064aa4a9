# The extension calls the SQLite of whichever program loads it, so it links none. "-z defs" turns a
# call that host_sqlite.cpp does not pass on into a link error.
add_library(dovetail_extension MODULE)
dovetail_sources(dovetail_extension GLOB *.cpp)
target_link_libraries(dovetail_extension PRIVATE dovetail_storage_sql)
if(NOT DOVETAIL_SANITIZE)
  target_link_options(dovetail_extension PRIVATE LINKER:-z,defs)
endif()
set_target_properties(dovetail_extension PROPERTIES PREFIX "" OUTPUT_NAME dovetail)
