perfmgr_library(http
  PUBLIC perfmgr_metrics perfmgr_reports
  PRIVATE perfmgr_query perfmgr_storage perfmgr_naming perfmgr_web Boost::headers PkgConfig::isal)
