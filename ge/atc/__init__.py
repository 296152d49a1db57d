"""ATC's command line, as a front end: it converts a model to the graph that ATC would compile."""
