perfmgr_test(reports perfmgr_reports nlohmann_json::nlohmann_json)
