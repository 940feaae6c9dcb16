"""Decision rules: inducing them on bitsets of rows, and matching them with new rows."""
