# SPDX-License-Identifier: MIT
"""Registers the backend, stands in for NXP's SDK, and makes `sim` the device."""

import os

import neutron_npu.executorch.virt_sdk  # noqa: F401
import torch

os.environ["NEUTRON_DEVICE"] = "sim"
# The tensors are tiny, and idle threads would only spin.
torch.set_num_threads(1)
