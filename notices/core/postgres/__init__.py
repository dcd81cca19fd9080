"""The database engine for Postgres. Django looks for it in a module named `base`."""
