find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

# Optimising the tests' own code would take far longer than running it does.
add_compile_options($<$<CONFIG:Release>:-Og>)
# From GCC 13 on x86, -O2 sets these, and the precompiled header serves only where they agree.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-munroll-only-small-loops HAS_UNROLL_OPTION)
if(HAS_UNROLL_OPTION)
  add_compile_options("$<$<CONFIG:Release>:-munroll-only-small-loops;-mvzeroupper>")
endif()

add_library(dovetail_test_support STATIC)
dovetail_sources(dovetail_test_support GLOB support/*.cpp)
# It must be the first to include doctest.
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
dovetail_headers(dovetail_test_support tests)
target_link_libraries(dovetail_test_support PUBLIC dovetail_messages doctest::doctest rapidcheck)

# One executable per folder. It finds its files through the environment or the working directory,
# which is the source root.
function(dovetail_suite folder label)
  string(MAKE_C_IDENTIFIER test_${folder} name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "EXCLUDE" "LINK;ARGUMENTS")
  add_executable(${name})
  dovetail_sources(${name} GLOB ${folder}/*.cpp EXCLUDE ${arg_EXCLUDE})
  target_link_libraries(${name} PRIVATE dovetail_test_support ${arg_LINK})
  add_test(NAME ${name} COMMAND ${name} ${arg_ARGUMENTS} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 1800)
endfunction()

dovetail_suite(messages unit LINK dovetail_config)
dovetail_suite(config unit LINK dovetail_config)
dovetail_suite(simnode unit LINK dovetail_simnode)
dovetail_suite(storage unit LINK dovetail_storage dovetail_simnode
               EXCLUDE "^storage/(query|graphql)/")

# Stores to ask questions of, and the naive model that knows their answers.
set(stores "^storage/query/(fixture|naive_model|random_history)[.]cpp$")
add_library(dovetail_test_stores STATIC)
dovetail_sources(dovetail_test_stores GLOB storage/query/fixture.cpp storage/query/naive_model.cpp
                                           storage/query/random_history.cpp)
target_link_libraries(dovetail_test_stores PUBLIC dovetail_storage dovetail_simnode
                                                  dovetail_test_support)
dovetail_suite(storage/query unit LINK dovetail_test_stores EXCLUDE ${stores})
dovetail_suite(storage/graphql unit LINK dovetail_test_stores)
dovetail_suite(wallet unit LINK dovetail_test_stores)

add_library(dovetail_world STATIC)
dovetail_sources(dovetail_world GLOB simulation/world/*.cpp)
target_link_libraries(dovetail_world PUBLIC dovetail_actors dovetail_simnode dovetail_test_support)
if(DOVETAIL_SANITIZE)
  # These sync thousands of blocks to judge the pace, which would double the suite's time.
  set(without_long_syncs
      "-tce=D1:*,D3: a stalled*,D4: a hung*,S6: the tip*,S7: after a restart*,P1*an archive*")
endif()
dovetail_suite(actors unit LINK dovetail_world ARGUMENTS ${without_long_syncs})
dovetail_suite(electrum unit LINK dovetail_world)
dovetail_suite(esplora unit LINK dovetail_world)
dovetail_suite(simulation unit LINK dovetail_world EXCLUDE "^simulation/world/")
target_sources(test_simulation PRIVATE storage/test_disk.cpp)
dovetail_suite(serving unit LINK dovetail_serving dovetail_rig dovetail_test_stores)
dovetail_suite(end_to_end system LINK dovetail_actors dovetail_rig)
add_dependencies(test_end_to_end dovetail dovetail_extension)
dovetail_suite(postgres system LINK dovetail_actors dovetail_rig dovetail_test_stores)
target_sources(test_postgres PRIVATE end_to_end/scene.cpp)
add_dependencies(test_postgres dovetail)

# Suites run side by side. The longest start first, so that none is left to run alone at the end.
set_tests_properties(test_end_to_end test_actors PROPERTIES COST 2)
set_tests_properties(test_postgres test_storage test_storage_query PROPERTIES COST 1)

# For the tests in clients/, which npm runs.
add_executable(simulated_node)
dovetail_sources(simulated_node GLOB clients/node/*.cpp)
target_link_libraries(simulated_node PRIVATE dovetail_simnode)
