"""Results as CSV, workbooks and HTML. It knows no model."""
