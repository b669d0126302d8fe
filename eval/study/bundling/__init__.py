"""The steps from a study to a bundle: which model has earned a place, its calibration, and its export."""
