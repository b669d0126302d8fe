"""Which runs a command asks for. Their splits are all read before the first begins."""

from collections.abc import Collection, Sequence
from pathlib import Path

from ...stream import InputError
from .benchmark import Run
from .dataset import read_task, task_named, tasks_in
from .methods import METHODS
from .splits import SCHEMES, Fold, read_folds


def planned(
    root: Path, tasks: Sequence[str], problems: Sequence[str], methods: Sequence[str], schemes: Sequence[str]
) -> list[tuple[Run, list[Fold], dict[str, str]]]:
    """Each with its folds, and the trials that it leaves out."""
    _check("problem", problems, METHODS)
    _check("scheme", schemes, SCHEMES)
    offered = {problem: own for problem, own in METHODS.items() if problem in problems or not problems}
    _check("method", methods, dict.fromkeys(method for own in offered.values() for method in own))
    plan = []
    for name in dict.fromkeys(map(task_named, tasks) if tasks else tasks_in(root)):
        task = read_task(root, name)
        for problem, own in offered.items():
            usual = ("loto",) if problem == "regression" else ("louo", "loso")
            for scheme in dict.fromkeys(schemes or usual):
                for method, kind in own.items():
                    if method in methods if methods else "video" not in kind.needs:
                        plan.append(
                            (Run(name, problem, method, scheme), *read_folds(task, problem, scheme, kind.needs))
                        )
    return plan


def _check(option: str, given: Sequence[str], known: Collection[str]) -> None:
    if unknown := [one for one in given if one not in known]:
        raise InputError(f"--{option} {unknown[0]}: expected {', '.join(known)}")
