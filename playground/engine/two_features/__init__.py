"""Several Gaussian classes on a plane."""

from playground.engine.two_features.drawing import detail, picture, risks
from playground.engine.two_features.state import accepts, read, write

__all__ = ["accepts", "detail", "picture", "read", "risks", "write"]

PAINTED = ("picture", "risks")
