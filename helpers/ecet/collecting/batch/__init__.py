"""Send calls through a provider's batch API. `rounds` forms the batches, and `jobs` runs each through `apis`."""
