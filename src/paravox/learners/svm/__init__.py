"""The linear SVM of the ComParE challenges, and its counterpart for ratings."""

from paravox.learners.svm.learner import C_GRID, Svm

__all__ = ["C_GRID", "Svm"]
