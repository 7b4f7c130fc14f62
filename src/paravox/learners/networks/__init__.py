"""Trained networks. `config` and `two_stage`, which hold the learners, import no PyTorch."""
