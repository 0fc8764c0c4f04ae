# What `cmake --install` ships. It writes nothing outside the prefix, so it leaves /etc alone.
find_program(SCDOC scdoc REQUIRED)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
set(completions ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

file(GLOB program_folders CONFIGURE_DEPENDS LIST_DIRECTORIES true tools/perfmgr*)
foreach(folder ${program_folders})
  get_filename_component(program ${folder} NAME)
  install(TARGETS ${program})
  install(FILES etc/completion/perfmgr.bash DESTINATION ${completions} RENAME ${program})
endforeach()

file(GLOB page_sources CONFIGURE_DEPENDS tools/perfmgr*/*.1.scd)
foreach(source ${page_sources})
  get_filename_component(page ${source} NAME_WLE)
  add_custom_command(OUTPUT ${generated}/${page}.gz DEPENDS ${source}
    COMMAND ${SCDOC} < ${source} > ${page}
    COMMAND gzip -9nf ${page}
    WORKING_DIRECTORY ${generated})
  list(APPEND pages ${generated}/${page}.gz)
endforeach()
add_custom_target(man_pages ALL DEPENDS ${pages})
install(FILES ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

# systemd and udev look in lib/, whatever the platform's library folder is called.
install(FILES etc/systemd/perfmgrd.service DESTINATION lib/systemd/system)
install(FILES etc/systemd/perfmgr.sysusers DESTINATION lib/sysusers.d RENAME perfmgr.conf)
install(FILES etc/udev/90-perfmgr.rules DESTINATION lib/udev/rules.d)

install(DIRECTORY etc/grafana etc/prometheus DESTINATION ${CMAKE_INSTALL_DATADIR}/perfmgr)
install(PROGRAMS etc/slurm/perfmgr-check DESTINATION ${CMAKE_INSTALL_DATADIR}/perfmgr/slurm)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES etc/perfmgr.yaml etc/ib-node-name-map.example
  DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
