"""Calls a user's function on arrays that convcheck owns.

convcheck starts one server for each framework (server.py), which forks an interpreter for each row
(row.py). The user's code runs only in those, so no row can leave anything to the next.
"""
