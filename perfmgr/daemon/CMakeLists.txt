perfmgr_library(daemon
  PUBLIC perfmgr_cli perfmgr_recorder perfmgr_config perfmgr_alerts perfmgr_http perfmgr_remote_write
  PRIVATE perfmgr_cabling perfmgr_sim)
