"""From a hubverse folder to one table that an import reads."""
