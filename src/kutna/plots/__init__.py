"""The `plot_*` operators, which choose, summarise and sample a table's rows for the builders in `charts`."""
