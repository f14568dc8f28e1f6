"""Read, check and reuse five papers on bias in computer vision."""

# First, so that its copy of the sources is the one that every other module is loaded from.
from fairrepro.run import sources as sources
