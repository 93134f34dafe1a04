"""Git repositories as read-only object sources. The only importer of dulwich."""
