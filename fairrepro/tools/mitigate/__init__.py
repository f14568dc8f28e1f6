"""`fairrepro mitigate`: the papers' methods as small heads on a frozen encoder."""
