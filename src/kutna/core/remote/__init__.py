"""Work on a Dask cluster. Operators reach it only through `core/parallel.py` and the parts of a table."""
