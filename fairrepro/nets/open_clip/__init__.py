"""Loading and running any open_clip model, for every chapter that needs one."""
