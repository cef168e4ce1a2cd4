# SPDX-License-Identifier: MIT
"""What a classifier or a detector found."""

from ctypes import byref, c_int
from dataclasses import dataclass
from typing import NamedTuple

from . import _c
from ._native import c_string, choice, unsigned


class Class(NamedTuple):
    """One class of a classifier."""

    class_index: int
    """The class's position in the output, which is its line in a label file, counted from 0."""
    score: float
    """The real value of the output there."""


class Detection(NamedTuple):
    """One object that a detector found."""

    class_index: int
    """The object's class, counted from 0."""
    score: float
    """The model's confidence, from 0 to 1."""
    box: tuple[float, float, float, float]
    """The edges x0, y0, x1 and y1, in the pixels of the `Frame`, or else of the input."""


@dataclass(frozen=True)
class DetectorOptions:
    """How to decode a detector's outputs. The defaults suit most models."""

    threshold: float | None = None
    """Keep only the boxes whose score is above this. The default is 0.25."""
    iou: float | None = None
    """Drop a box that overlaps a better one of its class by more. YOLO's default is 0.45."""
    max_detections: int | None = None
    """Keep only so many of the best boxes. The default is 300."""
    head: str = "auto"
    """The kind of detector, if its outputs do not tell: yolov5, yolov8, yolo11 or ssd."""
    units: str = "auto"
    """The units of the model's own boxes: fractions or pixels."""
    classes: int | None = None
    """The number of classes of a YOLO model whose anchors end with key points."""

    def _for_c(self) -> _c.DetectorOptions:
        head = c_int()
        _c.head_from_name(byref(head), c_string(self.head))
        return _c.DetectorOptions(
            head=head,
            units=choice("units", self.units, _c.BOX_UNITS),
            classes=_count("classes", self.classes),
            max_detections=_count("max_detections", self.max_detections),
            threshold=_share(self.threshold),
            iou=_share(self.iou),
        )


def _count(name: str, value: int | None) -> int:
    return 0 if value is None else unsigned(name, value, 1)


def _share(value: float | None) -> float:
    """In C a 0 chooses the default, so a 0 that is meant becomes a number just above it."""
    return 0 if value is None else value or 1e-30
