"""How long work tells the command line what it is doing. Nothing below `cli` prints."""

import logging

log = logging.getLogger("skillpm")
status = logging.getLogger("skillpm-status")  # each record replaces the last
