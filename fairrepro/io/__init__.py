"""Files, folders, downloads, tables and images."""
