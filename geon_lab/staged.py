"""What the two recognisers share: stages that have defaults, under scikit-learn's rules."""

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator


class StagedEstimator(BaseEstimator):
    """An estimator whose parameters are stages, where None may stand for a default stage.

    scikit-learn wants a constructor to store its arguments unchanged, so a default stage is made
    only when it is needed, by the function that ``default_stages`` gives for its name.
    """

    default_stages: ClassVar[Mapping[str, Callable[[], Any]]] = {}

    def stage(self, name: str) -> Any:
        """Return the stage that was given for a parameter, or else a new default one."""
        given = getattr(self, name)
        return self.default_stages.get(name, lambda: None)() if given is None else given

    def set_params(self, **params: Any) -> Self:
        """Replace a stage, or change a setting (``stage__setting=``), also of a default stage."""
        for name in self.default_stages:
            if any(key.startswith(f"{name}__") for key in params):
                setattr(self, name, params.pop(name, getattr(self, name)))
                params[name] = self.stage(name)
        return super().set_params(**params)

    def _with_stages(self) -> Self:
        """A copy that names its default stages, so that a saved file outlives their change."""
        return copy(self).set_params(**{name: self.stage(name) for name in self.default_stages})
