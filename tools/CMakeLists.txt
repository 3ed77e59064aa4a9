add_subdirectory(simnode)
add_subdirectory(cli)
