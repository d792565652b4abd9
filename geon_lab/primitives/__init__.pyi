"""The stages of `PrimitiveRecognizer`. `stages` has their contracts."""

from . import stages as stages
from .patches import ScaledPatches as ScaledPatches
from .published import PatchClassifier as PatchClassifier
from .regions import RegionGrowing as RegionGrowing
from .smoothing import KernelSmoother as KernelSmoother
from .solid_fitting.context_patches import ContextPatches as ContextPatches
from .solid_fitting.grouping import SolidGrouping as SolidGrouping
from .solid_fitting.judges import Judges as Judges
from .solid_fitting.patch_network import PatchNetwork as PatchNetwork
