"""What is made from the lessons: copies, marks, slides and a site. The command line is its only interface."""

__all__: list[str] = []
