"""The `ge-run` command, one module a subcommand."""
