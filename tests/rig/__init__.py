"""Runs any libibumad program on ibsim and reports what it put on the wire. See README.md."""
