# SPDX-License-Identifier: MIT
"""Write colours.tflite, whose three "classes" score the mean red, green and blue from 0 to 255.

Run it in the environment of tests/oracle/requirements.txt, with PYTHONPATH=tests/oracle.
"""

from pathlib import Path

import numpy as np
from model import Case, Tensor, serialize

pixels = {"scales": [1.0], "zero_point": -128}
axes = Tensor([2], "int32", data=np.array([1, 2], np.int32), constant=True)
case = Case([Tensor([1, 8, 8, 3], **pixels), axes], [Tensor([1, 3], **pixels)], "ReducerOptions")
Path(__file__).with_name("colours.tflite").write_bytes(serialize("MEAN", case))
