"""The self-check under each exercise."""

import copy
from types import SimpleNamespace
from typing import Any

import numpy as np

NOT_DONE = "Not done yet: replace the ... above, then run both cells again."
NO_RETURN = "Not yet: your code gives None. Does your function end with `return`?"
CORRECT = "Correct."
FEWEST_FIGURES = 2  # significant ones in a rounded answer: with one, a guess would pass

given = SimpleNamespace()


def remember(**values: object) -> None:
    """Keep copies for the checks in ``lesson.given``, where a student's variables cannot reach."""
    vars(given).update(copy.deepcopy(values))


def check(
    answer: object,
    expected: object,
    hint: str,
    tolerance: float = 1e-6,
    period: float | None = None,
) -> None:
    """Tell a student whether an answer is right, and give the hint if it is not.

    An answer may be a function of no arguments, so that a mistake in it does not stop the notebook.
    A typed number is also right if it is correctly rounded to two significant figures or more.
    Answers that differ by a multiple of ``period`` are the same: 360 for an angle in degrees.
    """
    typed = not callable(answer) and not isinstance(answer, np.ndarray)
    try:
        answer = answer() if callable(answer) else answer
    except Exception as error:
        print(_on_error(error, hint))
        return
    if _holds(answer, ...):
        print(NOT_DONE)
    elif _holds(answer, None):
        print(NO_RETURN)
    elif fault := _fault(answer, expected, tolerance, period, typed):
        print(f"Not yet: {fault}. Hint: {hint}")
    else:
        print(CORRECT)


def _on_error(error: Exception, hint: str) -> str:
    if "ellipsis" in str(error).lower():
        return NOT_DONE
    if "NoneType" in str(error):
        return NO_RETURN
    return f"Not yet: your code raised {error!r}. Hint: {hint}"


def _holds(answer: object, marker: object) -> bool:
    if isinstance(answer, np.ndarray) and answer.dtype == object:
        answer = answer.tolist()
    if isinstance(answer, list | tuple):
        return any(_holds(item, marker) for item in answer)
    return answer is marker


def _fault(
    answer: Any, expected: Any, tolerance: float, period: float | None, typed: bool
) -> str | None:
    """Say what is wrong with an answer without giving the right one away."""
    try:
        answer, expected = np.asarray(answer), np.asarray(expected)
        if answer.shape != expected.shape:
            return f"your answer has shape {answer.shape}, and {expected.shape} is wanted"
        if expected.dtype.kind in "iuf":
            answer = answer.astype(float)
            allowed = np.maximum(tolerance, _rounding_error(answer)) if typed else tolerance
            if period:
                answer = expected + (answer - expected + period / 2) % period - period / 2
            same = np.isclose(answer, expected, atol=allowed, equal_nan=True)
        else:
            same = np.char.lower(answer.astype(str)) == np.char.lower(expected.astype(str))
    except (TypeError, ValueError):
        return "that is not the kind of answer asked for"
    if np.all(same):
        return None
    return f"{np.sum(~same)} of {same.size} values differ" if same.size > 1 else "that is not it"


def _rounding_error(answer: np.ndarray) -> np.ndarray:
    """Return half a unit in each number's last place, or 0 if it has too few figures."""
    errors = np.zeros(answer.shape)
    for index, number in np.ndenumerate(answer):
        whole, _, decimals = np.format_float_positional(abs(number)).partition(".")
        if np.isfinite(number) and len((whole + decimals).lstrip("0")) >= FEWEST_FIGURES:
            errors[index] = 0.5 * 10.0 ** -len(decimals)
    return errors
