#!/bin/sh
systemd-sysusers perfmgr.conf
[ -d /var/lib/perfmgr ] || install -d -o perfmgr -g perfmgr -m 0750 /var/lib/perfmgr
# The settings can hold secrets. rpm unpacks them before their group exists.
chgrp perfmgr /etc/perfmgr/perfmgr.yaml
if [ -S /run/udev/control ]; then
  udevadm control --reload && udevadm trigger --subsystem-match=infiniband_mad
fi
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload && systemctl try-restart perfmgrd.service
fi
exit 0
