perfmgr_library(alerts
  PUBLIC perfmgr_health perfmgr_http_client PRIVATE Boost::headers nlohmann_json::nlohmann_json)
