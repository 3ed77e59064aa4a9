add_executable(dovetail)
dovetail_sources(dovetail GLOB *.cpp)
dovetail_headers(dovetail tools/cli)
target_link_libraries(dovetail PRIVATE dovetail_actors dovetail_simnode CLI11::CLI11)
dovetail_merge_sources(dovetail running
  "(^|/)(admin.*|demo|doctor/.*|foreground|live_display|run|state_view|status_view|trace.*)[.]cpp$")
add_custom_command(TARGET dovetail POST_BUILD WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
                   COMMAND dovetail --manual > dovetail.1
                   COMMAND gzip --force --best --no-name dovetail.1)
