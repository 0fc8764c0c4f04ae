#!/bin/sh
# The argument is how many versions will be left: none on removal, one on an upgrade.
[ "$1" != 0 ] || systemctl disable --now perfmgrd.service
exit 0
