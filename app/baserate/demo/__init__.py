"""The public demo tournament."""
