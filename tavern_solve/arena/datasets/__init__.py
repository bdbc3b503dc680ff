"""Training datasets with exact labels."""
