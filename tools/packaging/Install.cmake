# What `cmake --install` and the Debian package hold.
include(GNUInstallDirs)

install(TARGETS dovetail)
# Plain lib/, not the architecture's own folder, so that one path in the docs is right everywhere.
install(TARGETS dovetail_extension LIBRARY DESTINATION lib/dovetail)
install(FILES config/dovetail.example.toml tools/packaging/alerts.yml tools/packaging/haproxy.cfg
        DESTINATION ${CMAKE_INSTALL_DATADIR}/dovetail)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES ${PROJECT_BINARY_DIR}/dovetail.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
set(completion tools/packaging/completion)
install(FILES ${completion}/dovetail DESTINATION share/bash-completion/completions)
install(FILES ${completion}/_dovetail DESTINATION share/zsh/vendor-completions)
install(FILES ${completion}/dovetail.fish DESTINATION share/fish/vendor_completions.d)
install(FILES tools/packaging/dovetail.service tools/packaging/dovetail-cookies.service
        DESTINATION lib/systemd/system)
install(FILES tools/packaging/dovetail.sysusers DESTINATION lib/sysusers.d RENAME dovetail.conf)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Dovetail project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/postinst)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
