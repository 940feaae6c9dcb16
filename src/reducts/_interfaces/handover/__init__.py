"""The report that an analyst hands over: its figures, and the page that shows them."""
