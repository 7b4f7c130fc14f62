"""The bag of audio words of openXBOW (Schmitt and Schuller 2017), classified by the SVM."""

from paravox.learners.boaw.learner import BagOfWords

__all__ = ["BagOfWords"]
