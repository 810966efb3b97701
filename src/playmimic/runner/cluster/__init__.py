"""Playing on a Dask cluster. Each of its workers runs the same pool as a local call does."""
