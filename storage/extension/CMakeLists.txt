# The extension calls the SQLite of whichever program loads it, so it compiles its own copy of the
# read side and links no SQLite. "-z defs" turns a call that slips past that into a link error.
add_library(dovetail_extension MODULE)
dovetail_sources(dovetail_extension
  GLOB entry.cpp ../core/*.cpp ../read/*.cpp ../sql/*.cpp ../index/index_reader.cpp
       ../index/keys.cpp ../index/page.cpp
  EXCLUDE "/(user_query|address_history|chain_cursor)\\.cpp$")
dovetail_headers(dovetail_extension storage)
target_compile_definitions(dovetail_extension PRIVATE DOVETAIL_EXTENSION)
target_include_directories(dovetail_extension SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
target_link_libraries(dovetail_extension PRIVATE dovetail_config)
if(NOT DOVETAIL_SANITIZE)
  target_link_options(dovetail_extension PRIVATE LINKER:-z,defs)
endif()
set_target_properties(dovetail_extension PROPERTIES PREFIX "" OUTPUT_NAME dovetail)
