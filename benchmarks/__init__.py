"""Time the lab beside its peers. `make bench` runs this."""
