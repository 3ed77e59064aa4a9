# storage/NAME becomes dovetail_storage_NAME, which can include only the folders that it links.
function(dovetail_storage_part name)
  add_library(dovetail_storage_${name} STATIC)
  dovetail_sources(dovetail_storage_${name} GLOB ${name}/*.cpp)
  dovetail_headers(dovetail_storage_${name} storage/${name})
  list(TRANSFORM ARGN PREPEND dovetail_storage_)
  target_link_libraries(dovetail_storage_${name} PUBLIC dovetail_config ${ARGN})
  target_link_libraries(dovetail_storage INTERFACE dovetail_storage_${name})
endfunction()

# All the parts, and SQLite itself.
add_library(dovetail_storage INTERFACE)
dovetail_storage_part(core)
dovetail_storage_part(index core)
dovetail_storage_part(ledger index)
dovetail_storage_part(write ledger)
dovetail_storage_part(read ledger)
dovetail_storage_part(ledger_build read)
dovetail_storage_part(maintenance write ledger_build)
dovetail_storage_part(follow read)
dovetail_storage_part(sql read)
dovetail_storage_part(answers read)
dovetail_storage_part(graphql read)
dovetail_storage_part(payments answers follow)
dovetail_storage_part(wallet answers follow)
dovetail_storage_part(electrum follow)
dovetail_storage_part(esplora follow)
dovetail_storage_part(postgres follow)

# What exists only for older formats is needed in two layers: to open a file, and to rewrite it.
dovetail_sources(dovetail_storage_core GLOB upgrade/opening/*.cpp)
dovetail_headers(dovetail_storage_core storage/upgrade/opening)
dovetail_sources(dovetail_storage_write GLOB upgrade/rewriting/*.cpp)
dovetail_headers(dovetail_storage_write storage/upgrade/rewriting)

target_link_libraries(dovetail_storage INTERFACE SQLite::SQLite3)
target_include_directories(dovetail_storage_core SYSTEM PUBLIC ${SQLite3_INCLUDE_DIRS})
find_library(XXHASH xxhash REQUIRED)
find_library(ZSTD zstd REQUIRED)
target_link_libraries(dovetail_storage_core PUBLIC Threads::Threads ${XXHASH} PRIVATE ${ZSTD})

# GraphQL matches patterns in time linear in the text.
find_library(RE2 re2 REQUIRED)
target_link_libraries(dovetail_storage_graphql PRIVATE ${RE2})

target_link_libraries(dovetail_storage_postgres PRIVATE PostgreSQL::PostgreSQL)

add_subdirectory(extension)
