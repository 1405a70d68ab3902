"""Facts folded into tables and indexes, and the queries on them."""
