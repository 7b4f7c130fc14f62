"""The page, its figures and the exported tables. Empty, so that `extract` starts quickly."""
