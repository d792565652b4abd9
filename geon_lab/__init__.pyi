"""What users import. With the stages of the two methods, this is all that is promised."""

from . import primitives as primitives
from . import trajectories as trajectories
from .errors import InputError as InputError
from .geometry.camera import Camera as Camera
from .geometry.range_image import RangeImage as RangeImage
from .geometry.solids import Box as Box
from .geometry.solids import Cone as Cone
from .geometry.solids import Cylinder as Cylinder
from .geometry.solids import Sphere as Sphere
from .networks.smoothmax_autoencoder import SmoothmaxAutoencoder as SmoothmaxAutoencoder
from .primitives.parts import Part as Part
from .primitives.recognizer import PrimitiveRecognizer as PrimitiveRecognizer
from .primitives.recognizer import find_primitives as find_primitives
from .primitives.scene_model import SceneModel as SceneModel
from .sensors.captures import read_labelled_captures as read_labelled_captures
from .sensors.photographs import read_photograph as read_photograph
from .sensors.photographs import read_photographs as read_photographs
from .sensors.range_files import read_range_image as read_range_image
from .sensors.samples import load_sample as load_sample
from .sensors.sr4000 import SR4000 as SR4000
from .trajectories.belief import Belief as Belief
from .trajectories.fst import FSTClassifier as FSTClassifier
from .trajectories.recognizer import ViewRecognizer as ViewRecognizer

__version__: str
