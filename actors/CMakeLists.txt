# The serving layer and its actors, which need no CAF.
set(serving net serve publisher http electrum esplora)
list(TRANSFORM serving APPEND /*.cpp OUTPUT_VARIABLE serving_sources)
add_library(dovetail_serving STATIC)
dovetail_sources(dovetail_serving GLOB ${serving_sources})
dovetail_merge_sources(dovetail_serving services "^(publisher|http|esplora)/")
dovetail_headers(dovetail_serving actors)
find_library(PROMETHEUS_CORE prometheus-cpp-core REQUIRED)
target_link_libraries(dovetail_serving PUBLIC dovetail_storage
                                       PRIVATE Boost::url OpenSSL::SSL ${PROMETHEUS_CORE})

include(http/page/Embed.cmake)
dovetail_embed_page(dovetail_serving)

# Every other folder.
list(JOIN serving | serving_folders)
add_library(dovetail_actors STATIC)
dovetail_sources(dovetail_actors GLOB *.cpp EXCLUDE "^(${serving_folders})/")
dovetail_merge_sources(dovetail_actors deciding
  "^(block_buffer|chain_tracker|mempool_tracker|monitor|scanner|scheduler)/")
dovetail_merge_sources(dovetail_actors relaying "^(broadcaster|fees|node_connection)/")
dovetail_merge_sources(dovetail_actors edges
  "^(admin|decoder|ledger_builder|postgres_feed|replay|store_.*|supervisor|webhook|node_pruner)/|^shell/[^/]*$|^runtime/")
target_link_libraries(dovetail_actors PUBLIC dovetail_serving
                                      PRIVATE CAF::core CURL::libcurl OpenSSL::Crypto)
