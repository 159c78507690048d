"""The lecture on linear regression, mostly on California Housing."""
