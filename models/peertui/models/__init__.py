"""What peertui stores: plain records, their SQLite tables, and queries."""
