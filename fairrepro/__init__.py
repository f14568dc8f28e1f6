"""Read, check and reuse five papers on bias in computer vision."""
