perfmgr-ctl(1)

# NAME

perfmgr-ctl - silence and accept incidents, test alert routes, sweep now, import files

# SYNOPSIS

*perfmgr-ctl* [*--db* _FILE_] [*--config* _FILE_] _COMMAND_ [_ARGUMENTS_]

# DESCRIPTION

Changes what *perfmgrd*(1) alerts on. It works beside a running daemon and
between runs from cron. All commands but *test-alert* and *sweep* write to the
database, so run them as the daemon's user or as root.

A _SELECTOR_ is a name, a host, a host list, a glob, a GUID, *lid:*_N_ or
*rack:*_NAME_, each with an optional *:*_PORT_ or *:*_LABEL_. A cable is selected by either of its ends. Selecting
a device also selects any that it has replaced.

# COMMANDS

*silence* {_SELECTOR_... | *--incident* _ID_} *--for* _DURATION_ [*--from* _TIME_] [*--comment* _TEXT_]
	Keeps incidents out of notifications and of the exit code of *perfmgr-query
	health*, for up to a year, from now or from _TIME_. They are still recorded, and those that outlast
	the silence are sent then. It also covers a device that takes the place of
	one that it names.

*unsilence* [_SELECTOR_... | *--id* _ID_ | *--incident* _ID_ | *--all*]
	Ends the silences that lie within the selection, or the only one there is.

*accept* _SELECTOR_... | *--incident* _ID_
	Takes a link or switch that is gone, or a link that is slower, as intended.
	Closes the incidents and forgets the errors so far. A link that comes back
	or gets slower still, and any new error, is judged as usual.

*import* _PATH_... [*--at* _TIME_] [*--node-name-map* _FILE_]
	Makes a history from *ibdiagnet*'s folder, the output of *ibnetdiscover*(8),
	and forwarding tables from *ibroute*(8), *dump_fts*(8) or OpenSM. It needs no
	root and sends no MAD. Snapshots of one fabric may come in any order, and one
	that comes twice changes nothing. *--at* gives the time of a snapshot whose
	files have none. A database holds imported data or a daemon's, never both.

*test-alert*
	Sends a test through every route under *alerts:* in the configuration, and
	prints what became of each.

*sweep* [*--timeout* _DURATION_]
	Sends SIGUSR1 to the daemon that records into the database, and waits until
	it has stored a new sweep, by default for a minute.

# OPTIONS

*--db* _FILE_
	The history. The default is the configuration's *db*, or else
	_/var/lib/perfmgr/perfmgr.db_.

*--config* _FILE_
	The daemon's configuration. The default is _/etc/perfmgr/perfmgr.yaml_.

*--help*, *--version*
	Print help, also for one command, or the version.

# EXIT STATUS

0 on success, 1 if something failed, such as a route, and 2 for a mistake in the
command line or the configuration.

# EXAMPLES

```
perfmgr-ctl silence 'node[001-064]' leaf07 --for 2h --comment 'new PDU'
perfmgr-ctl accept leaf07:33
perfmgr-ctl sweep && perfmgr-query health
```

# SEE ALSO

*perfmgrd*(1), *perfmgr-query*(1), *perfmgr-map*(1)
