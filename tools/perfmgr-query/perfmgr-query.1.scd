perfmgr-query(1)

# NAME

perfmgr-query - ask what an InfiniBand fabric did

# SYNOPSIS

*perfmgr-query* [*--db* _FILE_] [*--node-name-map* _FILE_] [*--format* _FORMAT_]
\[*--table* _NAME_] _COMMAND_ [_ARGUMENT_...]

# DESCRIPTION

Answers from the history that *perfmgrd*(1) records, whether or not the daemon
is running. It needs only permission to read the database, and sends nothing on
the fabric. *perfmgr-query* _COMMAND_ *--help* lists a command's options, with
examples.

# COMMANDS

*status* [*--verify*]
	Whether it is recording, how fast, how much and how far back. *--verify*
	checks every table and chunk.

*ports* [_SELECTOR_] [*--at* _TIME_] [*--state* _STATE_] [*--type* _TYPE_]
	Each port's name, far end, width, speed, state, LID and LMC.

*history* [_SELECTOR_] [*--step* _DURATION_ | *--points* _N_] [*--counters* _LIST_] [*--per* _WHAT_]
	Rates, utilisation, stall, errors and events over time, for each *port*,
	*link*, *host* or *switch*, or for *all* added up.

*top* [_SELECTOR_] [*--by* _WHAT_] [*--per* _WHAT_] [*--limit* _N_]
	Rank by *utilisation*, *peak*, *bytes*, *stall*, *errors*, *discards*,
	*drops*, *raw_ber*, *effective_ber*, *symbol_ber*, *temperature*, *light*, a
	counter or a gauge. *--tier* keeps the switches of one tier, and *--uplinks*
	the ports that lead to a higher one.

*errors* [_SELECTOR_] [*--stuck*]
	The error counts that grew, with both ends, the worst cable first.

*events* [_SELECTOR_] [*--kind* _LIST_]
	Links up and down, speed and cabling changes, reroutes (*rerouted*), subnet
	managers, clears and stuck counters.

*check* _HOSTS_ [*--ports* _N_] [*--max-age* _DURATION_]
	Whether every rail of the hosts is active, at full rate, answering and free
	of incidents, *unroutable* among them, in one line that serves as a drain reason. With *--ports*, each
	host must have that many rails. It ignores silences, and exits as *health* does.

*health* [_SELECTOR_] [*--max-age* _DURATION_]
	Open incidents, as a monitoring plugin reports them. A last sweep that is
	older than *--max-age* makes the answer unknown. *--since* adds closed
	incidents. One whose cause has gone is *recovering* until it closes, and
	*--format script* prints the *perfquery*(8) commands that would
	clear stuck error counters.

*verify* [*--plan* _FILE_]... [*--max-age* _DURATION_]
	Whether the fabric keeps to its own pattern of rails, adapters, speeds,
	uplinks and firmware, and whether its routes arrive. With *--plan*,
	which is CSV or a dump of
	*ibnetdiscover*(8), the cables that are miswired, missing, unplanned or slow.
	It exits as *health* does.

*report* [*--since* _TIME_]
	The morning page: incidents, changes, the worst cables and congestion, and
	the load on uplinks against the period before.

*cables* [_SELECTOR_] [*--by* _WHAT_] [*--limit* _N_]
	Each cable's error rates, drops, heat and light over the last day, worst first
	by *state*, *ber*, *drops*, *temperature* or *light*; or by *name*.

*cable* _PORT_ [*--step* _DURATION_] [*--limit* _N_]
	One cable's whole record: both ends, serial numbers, drops with their reasons,
	error rates and light over time, its earlier ports and their earlier cables.

*devices* [_SELECTOR_] [*--at* _TIME_] [*--type* _TYPE_] [*--by* _WHAT_]
	Each device's model, serial number, firmware, uptime, temperature and fans, by
	*name*, *state*, *model*, *firmware*, *uptime* or *temperature*.

*congestion* [*--limit* _N_]
	Follows stalls downstream to the links where they started, and groups them
	into episodes: when, the root, its kind, who sent, who was held up, and the
	evidence. It uses the forwarding tables, and says whether it took routing to
	be static or adaptive. With Slurm, it names the jobs behind each episode and
	those that it hurt.

*job* *--hosts* _LIST_ | *--slurm* _JOBID_
	A verdict on whether the fabric slowed a job, then its traffic, the hosts
	and rails that stand out, and congestion, errors and events on the links
	that it can use. *--slurm* asks *sacct*(1), and takes a job, a step
	(4711.0), an array or one of its tasks (4711\_3), of this cluster or
	another (beta:4711). Where outside traffic did the harm, it names the other
	job and its owner.

*jobs* [*--link* _PORT_] [*--running*] [*--limit* _N_]
	Slurm's jobs in the period, with the fabric's effect on each, worst first.
	*--link* keeps those that ran over a cable, and *--running* those that are
	running now. It asks *sacct*(1) as you, so Slurm's PrivateData applies.

*compare* [*--good-slurm* _JOBID_] [*--bad-slurm* _JOBID_]
	Median, 99th percentile and worst of throughput and stall in two runs, and
	the links that differ most. *--good-hosts*, *--good-since*, *--good-until*
	and *--bad-hosts*, *--bad-since*, *--bad-until* describe the runs without
	Slurm. A run without hosts or times of its own takes *--hosts*, *--since* and *--until*.

*route* _FROM_ _TO_ [*--at* _TIME_]
	The ports that a packet leaves by, each with its load, stall and errors
	over five minutes or *--since*. Each end is a host, adapter, port, switch,
	GUID or LID. Hosts are paired rail by rail. It says where a route breaks,
	when the forwarding tables were read and, up to 8,000 ports, whether the
	traffic shows adaptive routing.

*routes* [_SELECTOR_] [*--at* _TIME_]
	The hosts that are routed over a link, each way. Without a selector, the
	hosts that cannot reach each other, and uneven routes among equal links. It
	says whether the traffic shows adaptive routing.

*watch* [_SELECTOR_] [*--by* _WHAT_] [*--count* _N_]
	On a terminal, a table that refreshes with each sweep. For one host or
	port, or in a pipe, a line for each sweep. *--since* plays back.

*topology* [_SELECTOR_] [*--at* _TIME_ | *--since* _TIME_]
	The fabric at a time, or how it differs between two times. *--format* also
	takes *dot* (or *graphviz*), *ibnetdiscover*, *plan* (for *verify*), *slurm*
	(a topology.conf), and *text* for *table*.

*switches*
	Every switch with its tier, worst port and cables.

*heat* [_SELECTOR_] [*--tier* _N_] [*--far-ends*] [*--keep* _SELECTOR_] [*--skip-unknown*]
	One figure of many ports against time, or of the other ends of their cables.
	*--keep* shows some ports whatever *--limit* leaves out. *--skip-unknown*,
	here and in *history*, leaves out the names that the fabric lacks.

*search* _TEXT_
	Nodes by a part of their name, GUID, serial number or description, and
	cables by a part of their serial number.

*export* [_SELECTOR_] [*--counters* _LIST_] [*--both-ends*]
	Every stored sample. *--both-ends* adds the far ends of the ports.

*sql* _STATEMENT_
	Run SQL that only reads. The table *samples* has a row for each port and
	sample.

*backup* _FILE_
	Make a consistent copy, of everything or of one period.

*serve* [*--listen* _ADDRESS_] [*--token-file* _FILE_] [*--job-owners*]
	Serve the web page and the JSON API without a daemon. Beyond loopback,
	clients must send the token. *--allowed-hosts* gives more host names that
	they may use, and *--query-timeout* limits each query. The owners and names of
	Slurm's jobs are served only with *--job-owners*.

# OPTIONS

These work before or after the command.

*--db* _FILE_
	The history. The default is *db* in /etc/perfmgr/perfmgr.yaml, or else
	/var/lib/perfmgr/perfmgr.db.

*--node-name-map* _FILE_
	A switch map to lay over the stored names.

*--format* *table*|*csv*|*json*
	Tables are for people, with units and local time. CSV and JSON have exact
	numbers and UTC times.

*--table* _NAME_
	Show only one of a report's tables, by its name in JSON. Without it, CSV
	holds the first. With CSV, *facts* gives the report's single facts as one row.
	Tables with the same columns can share a CSV: *errors,details*.

*-h*, *--help*
	Show help, for a command if one is given.

*--version*
	Show the version.

# SELECTORS

A name, a host, a host list such as node[001-064], a glob, a GUID or lid:42,
each with an optional :PORT. Give several as separate arguments or between
commas. They are resolved as of the period asked about.

# TIMES

*--since* and *--until* take 90m, "2h ago", 14:00, "yesterday 14:00",
"tuesday 09:00", "Jan 31 14:00", ISO 8601 or seconds since 1970. Times are local unless they end
in Z, UTC or an offset. *export* and *backup* default to everything; *cables*
and *report* to a day; *ports*, *topology*, *routes*, *health* and *watch* to the
present; the others to the last hour.

# MARKS

In a table, *-* is unknown, *stuck* is a counter at its ceiling, *>=* is a lower
bound and *~* an estimate. An asterisk follows a figure that was counted across
missed sweeps. In CSV and JSON an unknown value is empty or null, and *flags*
lists the rest.

# EXIT STATUS

0 on success, 1 on failure, and 2 for a mistake in the request. *health*, *check*
and *verify* exit with 0 for healthy, 1 for a warning, 2 for critical and 3 for unknown.

# ENVIRONMENT

*TZ*
	The zone of local times.

*NO_COLOR*
	Turns colour off.

# EXAMPLES

```
perfmgr-query top --by stall --since 'yesterday 14:00' --until 15:00
perfmgr-query history 'node[001-064]' --per all --since 2h
perfmgr-query jobs --link leaf07:12 --running
perfmgr-query export leaf07:12 --format csv
```

# SEE ALSO

*perfmgrd*(1), *perfmgr-map*(1), *perfmgr-ctl*(1)
