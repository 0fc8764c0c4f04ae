perfmgr-map(1)

# NAME

perfmgr-map - maintain the names of an InfiniBand fabric's switches

# SYNOPSIS

*perfmgr-map* [*--map* _FILE_] [*--db* _FILE_ | *--topology* _FILE_]
\[*--format* _FORMAT_] _COMMAND_

# DESCRIPTION

The switch map gives nodes their names. It is the node name map of
*ibnetdiscover*(8) and *opensm*(8), with lines such as

```
0x0002c90200400010 "rack04-top"  # a comment
```

A node that is not in the map is named by its own description, or else by its
cabling. *perfmgrd*(1) picks up an edit by itself, and a new name applies to all
of the node's history.

An edit replaces the file in one step. It follows symbolic links, keeps
comments, order, owner and mode, and refuses a name that the other tools would
read differently. The result is UTF-8 with plain line feeds.

# COMMANDS

*list* [_SELECTOR_...]
	Show each node's name and its source: *map*, *description*, *cabling*, or
	*inherited* from a node that it replaced.

*set* [*--move*] [*--dry-run*] _GUID_ _NAME_
	Name a node. Its present name will do for _GUID_. With *--move*, take the
	name, and its line, from the node that has it.

*remove* [*--dry-run*] _GUID_
	Drop a node's entry. Its name in the map will do for _GUID_.

*check*
	Report bad lines, repeated names and GUIDs, port GUIDs in place of node
	GUIDs, entries that are no longer in the fabric, and switches that are still
	unnamed. For a switch that has been replaced, print the command that gives
	the new one its name.

*generate* [*--all*] [*--dry-run*]
	Add the automatic name of each switch that the map lacks; with *--all*, of
	every node.

# OPTIONS

*--map* _FILE_
	The switch map. By default the one that the database's *perfmgrd*(1) reads,
	or else the first that exists of those under *FILES*.

*--db* _FILE_
	Take the fabric from this database, which is only read.

*--topology* _FILE_
	Take the fabric from the output of *ibnetdiscover*(8); *-* is standard
	input. Repeat it, oldest first, to see what was replaced in between.

*--format* *table*|*csv*|*json*
	How to print. The default is *table*.

*-h*, *--help*
	Show help, for a command if one is given.

*--version*
	Show the version.

# EXIT STATUS

0 on success; 1 on an error, or if *check* finds faults; 2 for a mistake on the
command line.

# FILES

_/etc/rdma/ib-node-name-map_, _/etc/opensm/ib-node-name-map_
	The default maps. If neither exists, an edit creates the first.

_/var/lib/perfmgr/perfmgr.db_
	The default database, unless /etc/perfmgr/perfmgr.yaml names another.

# EXAMPLES

Start a map with no daemon, then improve a name:

```
ibnetdiscover > fabric.txt
perfmgr-map --topology fabric.txt generate
perfmgr-map set spine-03 rack10-u21
```

# SEE ALSO

*perfmgrd*(1), *perfmgr-query*(1), *ibnetdiscover*(8)
