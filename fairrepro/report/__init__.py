"""Claims, sentences, tables and figures."""
