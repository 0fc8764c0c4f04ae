perfmgr_library(http
  PUBLIC perfmgr_cli perfmgr_metrics perfmgr_reports
  PRIVATE perfmgr_commands perfmgr_storage perfmgr_naming perfmgr_web Boost::headers PkgConfig::isal)
