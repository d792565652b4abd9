"""The stages of `ViewRecognizer`. `stages` has their contracts."""

from . import stages as stages
from .checks import Featureless as Featureless
from .checks import SecondLook as SecondLook
from .checks import SharedBias as SharedBias
from .checks import Strangers as Strangers
from .checks import UnlearnedAngle as UnlearnedAngle
from .cutout import NetworkCutout as NetworkCutout
from .eigenspace import KLFeatures as KLFeatures
from .light_proof import LightProofFeatures as LightProofFeatures
from .light_proof.histograms import HistogramFeatures as HistogramFeatures
from .light_proof.pretrained import PretrainedFeatures as PretrainedFeatures
from .light_proof.shape import ShapeFeatures as ShapeFeatures
from .likelihood import GaussianNoise as GaussianNoise
from .likelihood import HeavyTailedNoise as HeavyTailedNoise
from .planning import BestViewPlanner as BestViewPlanner
from .planning import RivalPlanner as RivalPlanner
from .thresholding import ThresholdCutout as ThresholdCutout
