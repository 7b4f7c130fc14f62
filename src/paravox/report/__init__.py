"""The page, its figures and the exported tables. `extract` passes through here: import nothing."""
