"""GE's ModelDef, the message inside every kind of graph file, to and from a `Graph`."""
