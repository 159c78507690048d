"""Run ordinary Python as a machine would whose only floating-point type is a given format."""

from lab.emulation.functions import Emulated, emulate, native

__all__ = ["Emulated", "emulate", "native"]
