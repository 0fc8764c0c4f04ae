perfmgr_library(commands
  PUBLIC perfmgr_reports perfmgr_storage perfmgr_naming
  PRIVATE perfmgr_discovery)
