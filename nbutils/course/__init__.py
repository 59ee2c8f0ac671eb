"""What makes the notebooks a course: parameters, reported figures, exercise checks and stored experiments."""

from nbutils.course import tiny
from nbutils.course.exercises import check, check_all
from nbutils.course.experiments import read_experiment, verdict
from nbutils.course.lesson import start_lesson

__all__ = ["check", "check_all", "read_experiment", "start_lesson", "tiny", "verdict"]
