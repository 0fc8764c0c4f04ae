perfmgr_test(alerts perfmgr_alerts)
