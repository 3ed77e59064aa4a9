add_library(dovetail_actors STATIC)
dovetail_sources(dovetail_actors GLOB *.cpp)
dovetail_merge_sources(dovetail_actors deciding
  "^(block_buffer|chain_tracker|mempool_tracker|monitor|scanner|scheduler)/")
dovetail_merge_sources(dovetail_actors edges
  "^(admin|decoder|node_connection|replay|store_.*|supervisor)/|^shell/[^/]*$|^runtime/")
dovetail_headers(dovetail_actors actors)
target_link_libraries(dovetail_actors PUBLIC dovetail_storage PRIVATE CAF::core)

# The HTTP server, with the status page compiled in.
find_library(PROMETHEUS_CORE prometheus-cpp-core REQUIRED)
foreach(file index.html style.css script.js)
  string(MAKE_C_IDENTIFIER ${file} variable)
  file(READ http/page/${file} ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS http/page/${file})
endforeach()
configure_file(http/page/status_page.hpp.in embedded/status_page.hpp @ONLY)
target_include_directories(dovetail_actors PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
target_link_libraries(dovetail_actors PRIVATE ${PROMETHEUS_CORE})
