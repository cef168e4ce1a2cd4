# SPDX-License-Identifier: MIT
"""Makes the stand-in for NXP's SDK importable, and `sim` the device."""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "stand_in"))
os.environ["NEUTRON_DEVICE"] = "sim"
