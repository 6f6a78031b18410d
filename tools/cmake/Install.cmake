# An installation that can be moved: nothing in it names the prefix.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/elfcheck)
install(TARGETS elfcheck EXPORT elfcheck)
install(EXPORT elfcheck NAMESPACE elfcheck:: FILE elfcheckConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/elfcheckConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/elfcheckConfigVersion.cmake DESTINATION ${package_folder})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/elfcheck TYPE INCLUDE)

if(ELFCHECK_WITH_LIEF)
  # LIEF may lie in the builder's cache, so it goes along, with those of its libraries that no system has. A
  # process can have only one C++ runtime, which is the system's.
  install(IMPORTED_RUNTIME_ARTIFACTS LIEF::LIEF RUNTIME_DEPENDENCY_SET lief DESTINATION ${CMAKE_INSTALL_LIBDIR}/elfcheck)
  install(RUNTIME_DEPENDENCY_SET lief DESTINATION ${CMAKE_INSTALL_LIBDIR}/elfcheck
    PRE_EXCLUDE_REGEXES "^libstdc\\+\\+" "^libgcc_s" POST_EXCLUDE_REGEXES "^/lib" "^/usr/lib")
endif()

file(RELATIVE_PATH headers_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/elfcheck.pc.in ${PROJECT_BINARY_DIR}/elfcheck.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/elfcheck.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(ELFCHECK_BUILD_PROGRAM)
  install(TARGETS elfcheck_cli)
  if(ELFCHECK_WITH_LIEF)
    install(TARGETS elfcheck_lief DESTINATION ${CMAKE_INSTALL_LIBDIR}/elfcheck)
  endif()
  set(extras ${PROJECT_SOURCE_DIR}/tools/elfcheck/share)
  install(FILES ${extras}/elfcheck.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${extras}/elfcheck.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME elfcheck)
  install(FILES ${extras}/elfcheck.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _elfcheck)
  install(FILES ${extras}/elfcheck.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endif()

if(SKBUILD)
  install(PROGRAMS $<TARGET_FILE:elfcheck_static> DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME elfcheck COMPONENT wheel)
endif()
