"""The live page: an ordinary client of the graph, in a process of its own."""
