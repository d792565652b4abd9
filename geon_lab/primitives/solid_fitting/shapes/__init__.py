"""The shapes that can be fitted. A new one needs a solid, a module here and a line below."""

from geon_lab.primitives.solid_fitting.shapes.box import BOX
from geon_lab.primitives.solid_fitting.shapes.cone import CONE
from geon_lab.primitives.solid_fitting.shapes.cylinder import CYLINDER
from geon_lab.primitives.solid_fitting.shapes.sphere import SPHERE

FITTED = {"box": BOX, "cone": CONE, "cylinder": CYLINDER, "sphere": SPHERE}
