"""From a table's cells to numbers, times and ids."""
