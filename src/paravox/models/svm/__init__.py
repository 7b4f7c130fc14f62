"""The linear SVM of the ComParE challenges, and its counterpart for ratings."""

from paravox.models.svm.learner import C_GRID, Svm

__all__ = ["C_GRID", "Svm"]
