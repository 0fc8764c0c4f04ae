# Settings for perfmgrd. Every flag is also a key, and flags win. The values shown are the defaults
# unless they say "such as". Check this file with `perfmgrd --check-config`, then apply it with
# `systemctl reload perfmgrd`. See perfmgrd(1) for all the keys.

# profile records traffic, errors and congestion. health reads and stores errors alone.
#mode: profile

# Shorter shows briefer bursts. At its start the daemon logs how much disk that will take.
#interval: 10s

# The local port. By default it is the first active InfiniBand one. Such as:
#ca: mlx5_0
#ca-port: 1

# Names for switches. By default, the file of ibnetdiscover or OpenSM if there is one. Such as:
#node-name-map: /etc/rdma/ib-node-name-map

# A cabling plan to raise incidents for; perfmgr-query topology --format plan writes one. Such as:
#plan: [/etc/perfmgr/plan.csv]

# Where things stand, for advice and for selectors such as rack:R12. Such as:
#racks: [{match: leaf07, rack: R12, height: U41}, {match: 'node[001-018]', rack: R12}]

# History: every sample, then five-minute and hourly rollups.
#keep-samples: 7d
#keep-5m-rollups: 30d
#keep-1h-rollups: 2y
# A cap on the file, at which the oldest samples go first. Such as:
#max-size: 200GB
# A limit that would delete much of the history at once must be confirmed. Such as:
#confirm-deletion: max-size=200GB

# To be gentler beside running jobs. Such as:
#spread: true
#max-mads-per-second: 20000
#exclude: ["login[01-04]"]

# The web page, the JSON API and /metrics. A bare port is on loopback; any other address needs a
# token-file. Such as:
#listen: 9315

# Incidents go to the journal. The keys `alerts` and `health` add routes and change thresholds:
# see alerts.md and reference/rules.md in the manual.
#alerts:
#  - smtp: mail.example.org
#    to: [hpc@example.org]
