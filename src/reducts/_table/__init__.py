"""From any input to levels and codes, and the fitted encoder that does so for new rows."""
