"""The one exception for mistakes that a user can put right."""


class CourseError(Exception):
    """Its message is one sentence that names the cause; the command line prints nothing else."""
