"""The largest input that peertui takes. docs/reference.md lists these."""

FILE_BYTES = 500_000_000
IMPORT_BYTES = 2_000_000_000
QUESTIONS = 500_000
QUESTION_CHARACTERS = 200_000  # with its context and options
OPTIONS = 10
COLUMNS = 500
AGENTS = 16
NESTING = 20
