"""The commands and their options. Each imports its work only when run, so `--help` is instant."""
