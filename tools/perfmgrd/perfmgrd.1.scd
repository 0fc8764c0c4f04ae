perfmgrd(1)

# NAME

perfmgrd - record the counters of every port of an InfiniBand fabric

# SYNOPSIS

*perfmgrd* [_OPTION_...]

# DESCRIPTION

*perfmgrd* discovers the fabric, reads the traffic, error and congestion counters of every cabled
port at each interval, and keeps their history in an SQLite file. It judges each link's health and
sends alerts. It only reads: no counter is ever reset.

# OPTIONS

All but the first four are also keys of the configuration file, without the dashes. Flags win.

*--config* _FILE_
	The YAML file. Default: /etc/perfmgr/perfmgr.yaml, if it exists.

*--check-config*
	Check the settings, list those that are set, and exit. It needs no fabric.

*-h*, *--help*
	List the options.

*--version*
	Show the version.

## Recording

*--db* _FILE_
	The history; created if it does not exist. Default: /var/lib/perfmgr/perfmgr.db.

*--mode* _MODE_
	*profile* records every counter; *health* reads and stores errors alone. Default: profile.

*--interval* _DURATION_
	Time from one sweep to the next, from 100ms to 24h. Default: 10s.

*--sweeps* _N_
	Exit after N sweeps, with everything committed.

*--node-name-map* _FILE_
	The switch map; by default that of ibnetdiscover or OpenSM.

*--plan* _FILE_
	A cabling plan to raise incidents for: CSV, or a dump of *ibnetdiscover*(8).
	May be repeated.

*--verbose*
	Log a line for each sweep.

## The local port

*--ca* _NAME_
	The local device; by default the first with an active InfiniBand port.

*--ca-port* _N_
	The local port.

*--discovery-ca* _NAME_
	Another local device for discovery, such as an SMI device.

*--discovery-ca-port* _N_
	Its port.

*--sl* _N_
	Service level of counter queries; by default each path's own.

*--p-key* _KEY_
	Partition of counter queries. Default: 0xffff.

*--m-key* _KEY_
	M\_Key for discovery; other users can see a flag, so prefer the file. Default: 0.

*--vs-key* _KEY_
	Key of the vendor class, for registers; likewise prefer the file. Default: 0.

## Load on the fabric

*--max-outstanding* _N_
	Queries in flight. Default: 256.

*--max-per-device* _N_
	Counter queries in flight to one switch or adapter. Default: 4.

*--max-smps* _N_
	Discovery queries in flight. Default: 4.

*--max-mads-per-second* _N_
	Cap on queries outside full scans; 0 is none. Default: 0.

*--spread*
	Spread each sweep over its interval.

*--timeout* _DURATION_
	Wait for an answer; it doubles on retries. Default: 200ms.

*--retries* _N_
	Tries after the first. Default: 2.

*--rescan-interval* _DURATION_
	Time between full scans; 0 for only on SIGHUP. Default: 5m.

*--skip-adapters*
	Read switches alone.

*--exclude* _SELECTOR_
	Nodes or ports not to read.

*--shard* _I/N_
	Read the I-th of N even shares of the fabric. Default: 1/1.

*--optional-counters* _GROUPS_
	Any of fec, vl-wait and congestion-control, or none. Default: fec.

*--registers* _GROUPS_
	What to read of NVIDIA's cables and devices, or none. The groups are error-rates, histogram,
	modules, drops, devices, sensors and labels. Default: all.

*--optional-interval* _DURATION_
	Time between readings of those, and of error rates. Default: 5m.

*--skip-routes*
	Do not read the switches' forwarding tables. Otherwise they are read in either mode, by the
	first shard, at up to 1,000 queries a second: twice at the start and after a reroute, and a
	sample of each in between. A run with *--sweeps* waits for them on up to about 1,000 hosts.
	Without them there is no *route*, *rerouted* event or *unroutable* incident.

## Retention

*--keep-samples* _DURATION_
	How long every sample is kept. Default: 7d.

*--keep-5m-rollups* _DURATION_
	How long five-minute rollups are kept. Default: 30d.

*--keep-1h-rollups* _DURATION_
	How long hourly rollups are kept. Default: 2y.

*--keep-events* _DURATION_
	How long events, incidents and past topologies are kept. Default: 2y.

*--max-size* _SIZE_
	Cap on the file, at which the oldest samples go; 0 is none. Default: 0.

*--min-free* _SIZE_
	With less free disk than this, the file stops growing. Default: 500MB.

*--confirm-deletion* _KEY=VALUE_
	Let that setting delete much of the history at once. Without it, a shorter
	retention or a *--max-size* that would is held back, and the log says how much
	would go.

## HTTP

*--listen* _HOST:PORT_
	Serve the page, the API and /metrics; a bare port is on loopback.

*--token-file* _FILE_
	The token that clients must send; needed beyond loopback.

*--allowed-hosts* _NAMES_
	More host names that clients may use.

*--job-owners*
	Serve the owners and names of Slurm's jobs. Without it, only their ids,
	hosts and times are served, and not even those under PrivateData=jobs.

*--query-timeout* _DURATION_
	The longest that an API query may take. Default: 30s.

## Remote write

*--remote-write* _URL_
	Send samples to a Prometheus remote-write receiver.

*--remote-write-token-file* _FILE_
	Its bearer token.

*--remote-write-basic-auth-file* _FILE_
	Its USER:PASSWORD.

*--remote-write-ca-file* _FILE_
	The authority that signed its certificate.

*--remote-write-tenant* _NAME_
	Its tenant, for Mimir or Thanos.

*--remote-write-labels* _NAME=VALUE_
	Labels for every series.

*--remote-write-collect* _GROUPS_
	Send only these groups of series.

## Simulation

*--simulate* _FABRIC_
	Record fattree:RADIX:PODS or an ibnetdiscover dump, with no hardware.

*--backfill* _DURATION_
	With --simulate, first record this much past history.

# SIGNALS

*SIGTERM*, *SIGINT*
	Commit and exit within five seconds.

*SIGHUP*
	Reload the settings and scan the fabric. A file with a mistake leaves the old settings.

*SIGUSR1*
	Sweep now.

# EXIT STATUS

0 after a clean stop, 2 for a mistake in the settings, and 1 for any other failure.

# EXAMPLES

Record the fabric every second, and serve the page on loopback:

	perfmgrd --db fabric.db --interval 1s --listen 9315

Make two hours of history with no hardware:

	perfmgrd --db demo.db --simulate fattree:8:8 --backfill 2h --sweeps 1

# SEE ALSO

*perfmgr-query*(1), *perfmgr-map*(1), *perfmgr-ctl*(1), *perfquery*(8)
