"""Reading tables of edges, adjacency DataFrames and networkx graphs."""
