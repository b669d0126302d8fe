"""The figures of Hira et al. 2022, on their 99 capsulorhexis videos with folds that ignore the surgeon."""

# By target and method. The paper gives the attention networks' AUC for expert or novice only in a plot.
AUC = {
    **{("skill", method): "0.49 to 0.76 over the five" for method in ("bow", "dft-dct", "smt", "entropy")},
    ("skill", "aug-bow"): "0.76",
    ("skill", "keypoints"): "0.79; marked tips 0.86",
    ("cf", "keypoints"): "0.67 (0.59 to 0.72)",
    ("rf", "keypoints"): "0.72 (0.63 to 0.78)",
    ("cf", "attention"): "0.71 (0.64 to 0.77)",
    ("rf", "attention"): "0.65 (0.58 to 0.70)",
}
# Micro and macro.
ACCURACY = {
    ("cf", "keypoints"): (0.65, 0.76),
    ("rf", "keypoints"): (0.60, 0.73),
    ("cf", "attention"): (0.64, 0.76),
    ("rf", "attention"): (0.48, 0.66),
}
# Sensitivity, specificity, PPV and NPV, by target, method and class.
AGAINST_REST = {
    ("skill", "attention", "expert"): (0.843, 0.75, None, None),
    ("cf", "keypoints", "2/3"): (0.00, 0.99, 0.00, 0.86),
    ("cf", "keypoints", "4"): (0.64, 0.72, 0.60, 0.75),
    ("cf", "keypoints", "5"): (0.85, 0.68, 0.70, 0.84),
    ("rf", "keypoints", "2/3"): (0.35, 0.93, 0.62, 0.83),
    ("rf", "keypoints", "4"): (0.45, 0.80, 0.54, 0.75),
    ("rf", "keypoints", "5"): (0.84, 0.61, 0.62, 0.83),
    ("cf", "attention", "2/3"): (0.07, 0.99, 0.50, 0.87),
    ("cf", "attention", "4"): (0.62, 0.73, 0.60, 0.75),
    ("cf", "attention", "5"): (0.83, 0.64, 0.67, 0.81),
    ("rf", "attention", "2/3"): (0.17, 0.87, 0.29, 0.78),
    ("rf", "attention", "4"): (0.36, 0.71, 0.39, 0.69),
    ("rf", "attention", "5"): (0.74, 0.61, 0.59, 0.76),
}
