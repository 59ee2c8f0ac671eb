"""A term's assignments, made from the sources in notebooks/assignments and from the teacher's seed."""
