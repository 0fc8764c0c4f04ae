# The packages that `cpack` makes in the build folder: a .deb, or with -G RPM an .rpm.
include(cmake/Install.cmake)

set(PERFMGR_PACKAGER "perfmgr packager <perfmgr@localhost>" CACHE STRING
  "Who answers for the packages, as Name <address>")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT ${PERFMGR_PACKAGER})
set(CPACK_PACKAGE_VENDOR perfmgr)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "flight recorder for InfiniBand fabrics")
set(CPACK_PACKAGE_DESCRIPTION
"One daemon reads the counters of every port, keeps their history in one SQLite
file, raises an alert when a cable goes bad, and can say afterwards why a job
was slow. It only reads, and needs no agent on the hosts, no database server
and no particular subnet manager.")
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# Packages hold these as well as what `cmake --install` ships.
string(TIMESTAMP today "%a, %d %b %Y 00:00:00 +0000" UTC)
file(WRITE ${generated}/changelog "perfmgr (${PROJECT_VERSION}) unstable; urgency=medium\n\n"
  "  * Release ${PROJECT_VERSION}.\n\n -- ${PERFMGR_PACKAGER}  ${today}\n")
execute_process(COMMAND gzip -9nf ${generated}/changelog COMMAND_ERROR_IS_FATAL ANY)
install(FILES ${generated}/changelog.gz TYPE DOC COMPONENT package EXCLUDE_FROM_ALL)
install(FILES etc/perfmgr.yaml DESTINATION /etc/perfmgr COMPONENT package EXCLUDE_FROM_ALL)
set(CPACK_INSTALL_CMAKE_PROJECTS
  ${PROJECT_BINARY_DIR} perfmgr Unspecified /
  ${PROJECT_BINARY_DIR} perfmgr package /)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "procps, systemd | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "bash-completion, ca-certificates")
# apt must not bring rdma-core unasked: it renames the node's adapters and their descriptions.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "infiniband-diags, rdma-core, sqlite3")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/cmake/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_RELEASE_DIST ON)
set(CPACK_RPM_PACKAGE_REQUIRES_POST systemd)
set(CPACK_RPM_PACKAGE_REQUIRES_PREUN systemd)
set(CPACK_RPM_POST_INSTALL_SCRIPT_FILE ${PROJECT_SOURCE_DIR}/cmake/rpm/post.sh)
set(CPACK_RPM_PRE_UNINSTALL_SCRIPT_FILE ${PROJECT_SOURCE_DIR}/cmake/rpm/preun.sh)
set(CPACK_RPM_USER_FILELIST "%attr(0640,root,root) %config(noreplace) /etc/perfmgr/perfmgr.yaml")
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
  /usr/lib/systemd /usr/lib/systemd/system /usr/lib/sysusers.d /usr/lib/udev /usr/lib/udev/rules.d
  /usr/share/bash-completion /usr/share/bash-completion/completions
  /usr/share/man /usr/share/man/man1)

# A release carries its libraries, which no other package may be offered or asked for.
if(PERFMGR_RELEASE_ROOT)
  set(CPACK_INSTALL_CMAKE_PROJECTS "")
  set(CPACK_INSTALLED_DIRECTORIES ${PERFMGR_RELEASE_ROOT} /)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS OFF)
  string(PREPEND CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28), ")
  set(CPACK_RPM_PACKAGE_AUTOREQPROV OFF)
  set(CPACK_RPM_PACKAGE_REQUIRES "glibc >= 2.28")
  set(CPACK_RPM_PACKAGE_RELEASE_DIST OFF)
  set(CPACK_RPM_SPEC_INSTALL_POST /bin/true)
  set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none")
endif()

include(CPack)
