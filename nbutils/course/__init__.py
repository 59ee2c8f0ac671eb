"""What makes the notebooks a course: parameters, reported figures, exercise checks and stored experiments."""

from nbutils.course import tiny
from nbutils.course.building import check_piece, show_progress, use_my_pieces
from nbutils.course.exercises import check, check_all
from nbutils.course.experiments import read_experiment, verdict
from nbutils.course.lesson import start_lesson

__all__ = [
    "check",
    "check_all",
    "check_piece",
    "read_experiment",
    "show_progress",
    "start_lesson",
    "tiny",
    "use_my_pieces",
    "verdict",
]
