"""`fairrepro vouch`: showing by real runs that a refactor has left the records as they were."""
