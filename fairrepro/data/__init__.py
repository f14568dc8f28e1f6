"""One module a data set: its source, terms, checks and reader."""
