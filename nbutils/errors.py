"""How the course tells a user of trouble: one exception for their mistakes, and one log for notices."""

import logging

log = logging.getLogger("nbutils")


class CourseError(Exception):
    """Its message is one sentence that names the cause; the command line prints nothing else."""
