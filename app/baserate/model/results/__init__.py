"""Boards and reports, as every interface gives them."""
