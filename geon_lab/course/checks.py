"""The self-check under each exercise."""

from typing import Any

import numpy as np

NOT_DONE = "Not done yet: replace the ... above, then run both cells again."
CORRECT = "Correct."


def check(answer: object, expected: object, hint: str, tolerance: float = 1e-6) -> None:
    """Tell a student whether an answer is right, and give the hint if it is not.

    Parameters
    ----------
    answer : object
        The student's answer, or a function of no arguments that returns it. The function is
        called here, so that a mistake in it does not stop the notebook.
    expected : object
        The right answer: a number, a word or an array of them.
    hint : str
        What to say after a wrong answer.
    tolerance : float
        The absolute error allowed, beside a relative one of 1e-5.
    """
    try:
        answer = answer() if callable(answer) else answer
    except Exception as error:
        unfilled = "ellipsis" in str(error).lower()
        print(NOT_DONE if unfilled else f"Not yet: your code raised {error!r}. Hint: {hint}")
        return
    if _is_blank(answer):
        print(NOT_DONE)
    elif fault := _fault(answer, expected, tolerance):
        print(f"Not yet: {fault}. Hint: {hint}")
    else:
        print(CORRECT)


def _is_blank(answer: object) -> bool:
    if isinstance(answer, list | tuple):
        return any(_is_blank(item) for item in answer)
    return answer is ... or answer is None


def _fault(answer: Any, expected: Any, tolerance: float) -> str | None:
    """Say what is wrong with an answer without giving the right one away."""
    try:
        answer, expected = np.asarray(answer), np.asarray(expected)
        if answer.shape != expected.shape:
            return f"your answer has shape {answer.shape}, and {expected.shape} is wanted"
        if expected.dtype.kind in "iuf":
            same = np.isclose(answer.astype(float), expected, atol=tolerance, equal_nan=True)
        else:
            same = np.char.lower(answer.astype(str)) == np.char.lower(expected.astype(str))
    except (TypeError, ValueError):
        return "that is not the kind of answer asked for"
    if np.all(same):
        return None
    return f"{np.sum(~same)} of {same.size} values differ" if same.size > 1 else "that is not it"
