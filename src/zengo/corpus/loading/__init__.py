"""From what a user names (paths, pipes, tables in memory, a cluster's files) to parsed chunks."""
