#!/bin/sh
systemd-sysusers perfmgr.conf
[ -d /var/lib/perfmgr ] || install -d -o perfmgr -g perfmgr -m 0750 /var/lib/perfmgr
# The settings can hold secrets. rpm unpacks them before their group exists.
chgrp perfmgr /etc/perfmgr/perfmgr.yaml
udevadm control --reload && udevadm trigger --subsystem-match=infiniband_mad
systemctl daemon-reload && systemctl try-restart perfmgrd.service
exit 0
