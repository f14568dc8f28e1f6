"""The engineer's tools, `audit` and `mitigate`, which may use the papers' methods."""
