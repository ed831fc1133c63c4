"""Results as HTML, for the dashboard and for notebooks."""
