"""What start.py does before there is a .venv, with the standard library alone."""
