"""Alembic migrations. Released ones are never edited: add a revision, and name it in `database.HEAD`."""
