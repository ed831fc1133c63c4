"""Users' files and frames, read into uploads.

`formats` gives a `Table`, `columns` says which column holds what, `cells` reads numbers, times and
ids, and `layouts` gathers those into events, forecasts and outcomes. `upload` runs these steps.
"""
